import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { test } from 'vitest';
import { parse } from 'yaml';
import { kplan } from '../../../support/cli.ts';
import { writePackage } from '../../../support/package-folder.ts';

test.concurrent('a new package is clean, even with a name that YAML reads as false', async (context) => {
  const { expect } = context;
  const cwd = await writePackage(context, {});
  for (const command of [
    'new no',
    'verify no --strict',
    'test no',
    'list parameters no --check no/README.md',
  ]) {
    const { code, output } = await kplan(['package', ...command.split(' ')], { cwd });
    expect(code, output).toBe(0);
  }
});

test.concurrent("an editor finds each file's schema, by which it is valid", async (context) => {
  const { expect } = context;
  const cwd = await writePackage(context, { '.git/HEAD': '' });
  await kplan(['package', 'new', '.', '--name', 'web'], { cwd });
  await writeFile(join(cwd, '.schemas/test.json'), 'outdated');
  await kplan(['package', 'new', '.', '--schemas-only'], { cwd });
  for (const file of ['operator.yaml', 'params.yaml', 'tests/main.yaml']) {
    const text = await readFile(join(cwd, file), 'utf8');
    const [, path] = /^# yaml-language-server: \$schema=(.*)/.exec(text)!;
    const schema = JSON.parse(await readFile(join(cwd, dirname(file), path!), 'utf8'));
    const validate = new Ajv({ strict: false }).compile(schema);
    expect([validate(parse(text)), validate({ ...parse(text), typo: 1 })]).toEqual([true, false]);
  }
});

test.concurrent('nothing is overwritten, and a bad name is refused', async (context) => {
  const { expect } = context;
  const cwd = await writePackage(context, { 'web/README.md': 'mine' });
  expect((await kplan(['package', 'new', 'web'], { cwd })).stderr).toContain('web is not empty');
  expect(await readFile(join(cwd, 'web/README.md'), 'utf8')).toBe('mine');
  const { code, stderr } = await kplan(['package', 'new', 'My Web'], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringContaining('give --name')]);
});
