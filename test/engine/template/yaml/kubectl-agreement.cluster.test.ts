import fc from 'fast-check';
import { expect, test, type TestContext } from 'vitest';
import { parseYamlDocuments } from '../../../../engine/template/yaml/read.ts';
import { toYaml } from '../../../../engine/template/yaml/write.ts';
import { testNamespace } from '../../../support/namespace.ts';
import { seed } from '../fixture.ts';
import { awkwardText, numberLike } from '../generators.ts';

const header = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n';

async function readByKubectl(context: TestContext, body: string) {
  const ns = await testNamespace(context);
  const { stdout, stderr } = await ns.kubectl(['label', '--local', '-f', '-', 'a=b', '-o', 'json'], {
    input: header + body,
  });
  expect(stderr).toBe('');
  return JSON.parse(stdout).values;
}

test.concurrent('unquoted scalars read as kubectl reads them', async (context) => {
  const words =
    'y Y yes YES yEs on Off n NO ~ null NULL nULL True tRUE 2024-01-01 2024-01-01T10:00:00Z 1e400 .5_0 1:20 = 0b101 0O17'.split(
      ' ',
    );
  const sample = fc
    .sample(numberLike, { seed, numRuns: 20_000 })
    .filter((word) => /[^:]$/.test(word) && word !== '-');
  const scalars = [...new Set([...words, ...sample])];
  const body = `values:\n${scalars.map((word) => `- ${word}\n`).join('')}`;
  const theirs = await readByKubectl(context, body);
  const ours = (parseYamlDocuments(body, 'sample')[0] as { values: unknown[] }).values;
  expect(scalars.length).toBeGreaterThan(5000);
  expect(
    scalars.map((word, index) => [word, ours[index], theirs[index]]).filter(([, a, b]) => a !== b),
  ).toEqual([]);
});

test.concurrent('kubectl reads back the text that toYaml wrote', async (context) => {
  const values = fc.sample(fc.oneof(awkwardText, numberLike), { seed, numRuns: 5000 });
  const theirs = await readByKubectl(context, toYaml({ values }));
  expect(values.filter((value, index) => value !== theirs[index])).toEqual([]);
});
