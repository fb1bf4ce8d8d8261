import { expect, test } from 'vitest';
import { parseManifests } from '../../../engine/helm/output.ts';
import { selfContained } from '../../../engine/helm/schema-refs.ts';

const pod = (name: string, annotations = {}) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name, annotations } });
const namesOf = (list) => list.map(({ object }) => object.metadata.name);

test('the output is split at each line that begins with ---, and lists are opened', async () => {
  const { objects, crds } = await parseManifests(
    [
      '---\n# Source: app/templates/crds/a.yaml',
      pod('a'),
      '---# comment',
      pod('b'),
      '---\n# Source: app/templates/empty.yaml\n# only a comment',
      '---\n# Source: app/templates/list.yaml',
      `{apiVersion: v1, kind: List, items: [${pod('c')}]}`,
      '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: d}\ndata:\n  text: |\n    ---\n    kept\n',
    ].join('\n'),
  );
  expect(namesOf(objects)).toEqual(['a', 'b', 'c', 'd']);
  expect(objects[1]?.source).toBe('app/templates/crds/a.yaml');
  expect(objects[3]?.object.data).toEqual({ text: '---\nkept\n' });
  expect(crds).toEqual([]);
});

test('an object with no kind is refused with its template', async () => {
  await expect(parseManifests('---\n# Source: app/templates/a.yaml\napiVersion: v1\n')).rejects.toThrow(
    'app/templates/a.yaml yields an object whose kind is not set',
  );
});

test('hooks are read and ordered as Helm does', async () => {
  const hook = (name: string, events: string, weight?: string, policy?: string) =>
    pod(name, {
      'helm.sh/hook': events,
      'helm.sh/hook-weight': weight,
      'helm.sh/hook-delete-policy': policy,
    });
  const { hooks, objects } = await parseManifests(
    [
      hook('last', 'test-success', '10'),
      hook('b', 'Pre-Install, pre-upgrade', 'heavy', 'hook-succeeded, hook-failed'),
      hook('a', 'post-delete', undefined, 'never'),
      hook('first', 'pre-install', '-5'),
      hook('unknown', 'pre-install,crd-install'),
    ].join('\n---\n'),
  );
  expect(objects).toEqual([]);
  expect(namesOf(hooks)).toEqual(['first', 'a', 'b', 'last']);
  expect(hooks).toMatchObject([
    { weight: -5, deletePolicies: ['before-hook-creation'] },
    { weight: 0, deletePolicies: [] },
    { events: ['pre-install', 'pre-upgrade'], deletePolicies: ['hook-succeeded', 'hook-failed'] },
    { events: ['test'] },
  ]);
});

test.each([
  [{ $ref: '#/definitions/a' }, { $ref: '#/definitions/a' }],
  [{ $ref: 'https://example.test/a.json#/b', type: 'object' }, { type: 'object' }],
  [{ items: [{ $dynamicRef: '/etc/a.json' }] }, { items: [{}] }],
  [{ id: 'file:///etc/a.json', $ref: '#/b' }, { $ref: '#/b' }],
  [
    {
      $defs: { 'a/b': { $id: 'https://example.test/a', not: { $ref: '#/c' } } },
      $ref: 'https://example.test/a',
    },
    { $defs: { 'a/b': { not: { $ref: '#/$defs/a~1b/c' } } }, $ref: '#/$defs/a~1b' },
  ],
  [
    { $schema: 'http://json-schema.org/draft-07/schema#' },
    { $schema: 'http://json-schema.org/draft-07/schema#' },
  ],
  [{ properties: { $ref: { type: 'string' } } }, { properties: { $ref: { type: 'string' } } }],
])('a schema refers only to itself: %j', (schema, expected) => {
  expect(JSON.parse(selfContained(JSON.stringify(schema)))).toEqual(expected);
});
