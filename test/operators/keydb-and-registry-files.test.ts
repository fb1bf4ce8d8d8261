import { expect, test } from 'vitest';
import { kplan } from '../support/cli.ts';

test.for(['keydb', 'schema-registry'])('%s passes its own tests and lists its parameters', async (name) => {
  const folder = `${import.meta.dirname}/../../operators/${name}`;
  const tests = await kplan(['package', 'test', folder]);
  expect(tests).toMatchObject({ code: 0, output: expect.stringContaining('PASSED') });
  const table = await kplan(['package', 'list', 'parameters', folder, '--check', `${folder}/README.md`]);
  expect(table.code, table.output).toBe(0);
});
