import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ensureShellcheck } from './cluster/programs.ts';
import { startProcess } from './support/process.ts';

const operators = join(import.meta.dirname, '../operators');

test.for(await readdir(operators))('the scripts of %s pass shellcheck', async (name) => {
  const cwd = join(operators, name);
  const scripts = (await readdir(cwd, { recursive: true })).filter((file) => file.endsWith('.sh'));
  expect(scripts.length).toBeGreaterThan(0);
  const sources = ['--external-sources', '--source-path=SCRIPTDIR:files:../common/s3/files'];
  const { code, output } = await startProcess(await ensureShellcheck(), [...sources, ...scripts], { cwd })
    .done;
  expect(code, output).toBe(0);
});
