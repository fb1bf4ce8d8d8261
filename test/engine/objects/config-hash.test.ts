import { expect, test } from 'vitest';
import { addConfigHash } from '../../../engine/objects/config-hash.ts';
import type { Owner } from '../../../engine/objects/owner.ts';

const owner = { name: 'web', namespace: 'n', firstUid: 'uid' } as Owner;

async function hashOf(spec: object, data: Record<string, string>, { annotations = {}, salt = 'salt' } = {}) {
  const template = { metadata: { annotations: { ...annotations } as Record<string, string> }, spec };
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web', namespace: 'n' },
    spec: { template },
  };
  const read = async ({ apiVersion, kind, name }: { apiVersion: string; kind: string; name: string }) => ({
    apiVersion,
    kind,
    metadata: { name },
    data,
  });
  await addConfigHash(deployment, { owner, read, secretSalt: async () => salt });
  return template.metadata.annotations['kplan.dev/config-hash'];
}

const env = (valueFrom: object) => ({ containers: [{ env: [{ valueFrom }] }] });
const secretVolume = { volumes: [{ secret: { secretName: 'c' } }] };

test.each([
  ['a ConfigMap volume', { volumes: [{ configMap: { name: 'c' } }] }],
  ['a Secret volume', secretVolume],
  ['a projected volume', { volumes: [{ projected: { sources: [{ secret: { name: 'c' } }] } }] }],
  ['env', env({ secretKeyRef: { name: 'c', key: 'a' } })],
  ["an init container's envFrom", { initContainers: [{ envFrom: [{ configMapRef: { name: 'c' } }] }] }],
])('data used through %s is hashed', async (_way, spec) => {
  expect(await hashOf(spec, { a: '1', b: '2' })).toBe(await hashOf(spec, { b: '2', a: '1' }));
  expect(await hashOf(spec, { a: '1' })).not.toBe(await hashOf(spec, { a: '2' }));
});

test('a key that the pod does not use is not hashed', async () => {
  const spec = env({ configMapKeyRef: { name: 'c', key: 'a' } });
  expect(await hashOf(spec, { a: '1', b: '1' })).toBe(await hashOf(spec, { a: '1', b: '2' }));
});

test.each(['c', 'other, Secret/c'])('hash-ignore: %s leaves the Secret out', async (ignored) => {
  expect(
    await hashOf(secretVolume, { a: '1' }, { annotations: { 'kplan.dev/hash-ignore': ignored } }),
  ).toBeUndefined();
});

test("a Secret's hash depends on the secret salt", async () => {
  expect(await hashOf(secretVolume, { a: '1' }, { salt: 'x' })).not.toBe(
    await hashOf(secretVolume, { a: '1' }, { salt: 'y' }),
  );
});
