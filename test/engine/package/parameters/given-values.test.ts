import { rm } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { readGivenValues } from '../../../../engine/package/parameters/given-values.ts';
import { writePackage } from '../../../support/package-folder.ts';

test('the files of one command are read once, however many packages take their values', async (context) => {
  const files = [`${await writePackage(context, { 'values.yaml': 'X: 1' })}/values.yaml`];
  const readAs = (type: string) => readGivenValues([{ name: 'X', type }], { assignments: [], files });
  expect(await readAs('integer')).toEqual({ X: 1 });
  await rm(files[0]);
  expect(await readAs('string')).toEqual({ X: '1' });
});
