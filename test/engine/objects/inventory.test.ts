import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { InstanceStatus } from '../../../engine/api/kplan-objects.ts';
import { entriesOf, type Naming, without, withYielded } from '../../../engine/objects/inventory.ts';

const configMap = (name: string, template = 'a.yaml') => ({
  template,
  object: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'n' } },
});

test.each<[Naming, boolean, object]>([
  ['values', true, { namedBy: 'values', prunable: true }],
  ['values', false, { namedBy: 'values', prunable: undefined }],
  ['run', true, { namedBy: 'lifecycleRun', prunable: true }],
  ['item', true, { namedBy: 'lifecycleRun', prunable: undefined }],
  ['run', false, { namedBy: 'triggeredRun', prunable: undefined }],
])('an object named by %s, in a lifecycle run: %s, is recorded as %j', (naming, lifecycle, traits) => {
  const inventory = withYielded({ revision: 1 }, [configMap('x')], lifecycle, () => naming);
  expect(entriesOf(inventory)).toMatchObject([traits]);
});

test('Jobs do not pile up in the inventory', () => {
  const job = (name: string) => ({
    template: 'job.yaml',
    object: { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, namespace: 'n' } },
  });
  const status: InstanceStatus = { revision: 1 };
  for (const name of ['a', 'b', 'c']) status.inventory = withYielded(status, [job(name)], true);
  expect(entriesOf(status.inventory)).toHaveLength(1);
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
