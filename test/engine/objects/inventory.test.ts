import { expect, test } from 'vitest';
import { entriesOf, staleEntries, withRendered, withYielded } from '../../../engine/objects/inventory.ts';
import type { InstanceStatus } from '../../../engine/values/kplan-objects.ts';

const configMap = (name: string, template = 'a.yaml') => ({
  template,
  object: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'n' } },
});

interface Case {
  firstPrunable?: boolean;
  second: ReturnType<typeof configMap>[];
  rendered: string[];
  listed: string[];
}

test.each<[string, Case, string[]]>([
  [
    'its template no longer yields it',
    { second: [configMap('x')], rendered: ['a.yaml'], listed: ['a.yaml'] },
    ['y'],
  ],
  ['no task lists its template', { second: [], rendered: [], listed: [] }, ['x', 'y']],
  ['its step was skipped', { second: [], rendered: [], listed: ['a.yaml'] }, []],
  [
    'it moved to another template',
    { second: [configMap('x', 'b.yaml')], rendered: ['b.yaml'], listed: ['b.yaml'] },
    ['y'],
  ],
  ['a loop or another plan made it', { firstPrunable: false, second: [], rendered: [], listed: [] }, []],
])('what is stale when %s', (_case, { firstPrunable = true, second, rendered, listed }, stale) => {
  const status: InstanceStatus = { revision: 1 };
  status.inventory = withYielded(status, [configMap('x'), configMap('y')], firstPrunable);
  Object.assign(status, { revision: 2 });
  status.rendered = withRendered(status, rendered);
  status.inventory = withYielded(status, second, true);
  expect(staleEntries(status, new Set(listed)).map(({ name }) => name)).toEqual(stale);
});

test('Jobs do not pile up in the inventory, and are never pruned', () => {
  const job = (name: string) => ({
    template: 'job.yaml',
    object: { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, namespace: 'n' } },
  });
  const status: InstanceStatus = { revision: 1 };
  for (const name of ['a', 'b', 'c']) status.inventory = withYielded(status, [job(name)], true);
  expect(entriesOf(status.inventory)).toHaveLength(1);
  expect(staleEntries(status, new Set())).toEqual([]);
});
