import { expect, test } from 'vitest';
import { ApiError } from '../../../../engine/kube/errors.ts';
import { droppingToleratedFields } from '../../../../engine/objects/applying/tolerated-fields.ts';

const variable = (name: string, value: string) => ({ name, value });
const repeated = (list: string) => `.spec.${list}: duplicate entries for key [name="A"]`;

/** The server refuses the first attempt with this problem, in its own words. */
async function sent(spec: object, problem: string) {
  const object = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' }, spec };
  const message = `failed to create typed patch object (ns/a; /v1, Kind=Pod): ${problem}`;
  const first = JSON.stringify(object);
  return droppingToleratedFields(object, async () => {
    if (JSON.stringify(object) === first)
      throw new ApiError({ verb: 'apply', target: 'a' }, { code: 500, message });
    return object.spec;
  });
}

test.each([
  [{ a: 1, b: 2 }, '.spec.a: field not declared in schema', { b: 2 }],
  [{ 'x.io/a': 1 }, '.spec.x.io/a: field not declared in schema', {}],
  [
    { a: 1, list: [{ name: 'x]', b: 1 }, { b: 2 }] },
    'errors:\n  .spec.a: field not declared in schema\n  .spec.list[name="x]"].b: field not declared in schema',
    { list: [{ name: 'x]' }, {}] },
  ],
  [
    { env: [variable('A', '1'), variable('B', '$(A)'), variable('A', '2')] },
    repeated('env'),
    { env: [variable('A', '2'), variable('B', '$(A)')] },
  ],
  [
    { env: [variable('A', '1'), variable('B', '2'), variable('A', '$(B)')] },
    repeated('env'),
    { env: [variable('B', '2'), variable('A', '$(B)')] },
  ],
  [{ pulls: [{ name: 'A' }, { name: 'A' }] }, repeated('pulls'), { pulls: [{ name: 'A' }] }],
])('%j is sent again after %s', async (spec, problem, expected) => {
  expect(await sent(spec, problem)).toEqual(expected);
});

test.each([
  [{ volumes: [variable('A', '1'), variable('A', '2')] }, repeated('volumes')],
  [{ a: 1 }, '.spec.a: expected string, got 1'],
])('%j stays refused after %s', async (spec, problem) => {
  await expect(sent(spec, problem)).rejects.toThrow(problem);
});
