import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ensureShellcheck } from './cluster/programs.ts';
import { startProcess } from './support/process.ts';

const operators = join(import.meta.dirname, '../operators');

test.for(await readdir(operators))('the scripts of %s pass shellcheck', async (name) => {
  const cwd = join(operators, name, 'files');
  const scripts = (await readdir(cwd)).filter((file) => file.endsWith('.sh'));
  expect(scripts.length).toBeGreaterThan(0);
  const { code, output } = await startProcess(await ensureShellcheck(), ['--external-sources', ...scripts], {
    cwd,
  }).done;
  expect(code, output).toBe(0);
});
