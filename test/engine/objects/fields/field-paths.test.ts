import { expect, test } from 'vitest';
import { changedPaths, preserveField } from '../../../../engine/objects/fields/field-paths.ts';

test.each([
  ['spec.replicas', { spec: { replicas: 1 } }, { spec: { replicas: 5 } }, { spec: { replicas: 5 } }],
  ['spec.replicas', { spec: { replicas: 1 } }, { spec: {} }, { spec: {} }],
  ['spec.replicas', { data: {} }, { data: {} }, { data: {} }],
  [
    'list[1].a',
    { list: [{ a: 1 }, { a: 1 }] },
    { list: [{ a: 2 }, { a: 3 }] },
    { list: [{ a: 1 }, { a: 3 }] },
  ],
  ['data["a.b"]', { data: { 'a.b': 'new' } }, { data: { 'a.b': 'old' } }, { data: { 'a.b': 'old' } }],
])('preserving %s in %j against %j', (path, desired, live, result) => {
  preserveField(desired, live, path);
  expect(desired).toEqual(result);
});

test("a changed field is named, and the server's defaults are not", () => {
  const live = [{ spec: { size: '1Gi', mode: 'Filesystem' } }];
  expect(changedPaths([{ spec: { size: '2Gi' } }], live, 'claims')).toEqual(['claims[0].spec.size']);
});
