import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  entriesOf,
  staleEntries,
  without,
  withRendered,
  withYielded,
} from '../../../engine/objects/inventory.ts';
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

test('the inventory holds each object once, as it was last yielded, until it is removed', () => {
  const ref = fc.record({
    apiVersion: fc.constant('v1'),
    kind: fc.constantFrom('ConfigMap', 'Secret'),
    namespace: fc.constantFrom('m', 'n'),
    name: fc.constantFrom('x', 'y', 'z'),
  });
  const keyOf = ({ kind, namespace, name }) => `${kind}/${namespace}/${name}`;
  const change = fc.record({
    refs: fc.uniqueArray(ref, { selector: keyOf }),
    template: fc.constantFrom('a.yaml', 'b.yaml', undefined),
    prunable: fc.boolean(),
    revision: fc.nat(2),
  });
  const property = fc.property(fc.array(change), (changes) => {
    const model = new Map();
    let inventory: InstanceStatus['inventory'];
    for (const { refs, template, prunable, revision } of changes) {
      const objects = refs.map(({ apiVersion, kind, ...metadata }) => ({ apiVersion, kind, metadata }));
      inventory = template
        ? withYielded(
            { inventory, revision },
            objects.map((object) => ({ template, object })),
            prunable,
          )
        : without(inventory, refs);
      for (const key of refs.map(keyOf)) {
        if (template) model.set(key, [template, revision, prunable || model.get(key)?.[2] === true]);
        else model.delete(key);
      }
    }
    const held = entriesOf(inventory).map((each) => [
      keyOf(each),
      [each.template, each.revision, each.prunable === true],
    ]);
    expect(held).toHaveLength(model.size);
    expect(Object.fromEntries(held)).toEqual(Object.fromEntries(model));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
