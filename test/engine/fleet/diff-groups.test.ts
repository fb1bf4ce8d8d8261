import { expect, test } from 'vitest';
import { groupDiffs } from '../../../engine/fleet/diff-groups.ts';

function preview(place: string, before: object, after: object) {
  const [namespace, instance] = place.split('/');
  const name = `${instance}-web`;
  const object = (spec: object, hash: string) => ({
    metadata: { name, namespace, annotations: { 'kplan.dev/config-hash': `${hash}-${place.length}` } },
    spec,
  });
  const change = { kind: 'Deployment', name, namespace, action: 'change' };
  const objects = [{ ...change, before: object(before, 'old'), after: object(after, 'new') }];
  return {
    namespace,
    diff: { instance, plans: ['deploy'], parameters: [], objects, actions: [], staying: [] },
  };
}

const first = preview('eu/shop', { image: 'v1', size: 1 }, { image: 'v2', size: 1, host: 'shop.eu' });

test.for([
  ['only its names differ', { image: 'v1', size: 1 }, { image: 'v2', size: 1, host: 'blog-2.us' }, 1],
  ['a field that stays differs', { image: 'v1', size: 5 }, { image: 'v2', size: 5, host: 'blog-2.us' }, 1],
  ['it comes from another value', { image: 'v0', size: 1 }, { image: 'v2', size: 1, host: 'blog-2.us' }, 2],
  ['another field changes too', { image: 'v1', size: 5 }, { image: 'v2', size: 1, host: 'blog-2.us' }, 2],
  ['an empty map appears', { image: 'v1' }, { image: 'v2', host: 'blog-2.us', emptyDir: {} }, 2],
  ['its name is only part of a word', { image: 'v1' }, { image: 'v2', host: 'blog-22.us' }, 2],
] as const)('a second Instance where %s', ([, before, after, groups]) => {
  const found = groupDiffs([first, preview('us/blog-2', before, after)]);
  expect(found).toHaveLength(groups);
  expect(found.flatMap(({ instances }) => instances)).toEqual([
    { namespace: 'eu', instance: 'shop' },
    { namespace: 'us', instance: 'blog-2' },
  ]);
});
