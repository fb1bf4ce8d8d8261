import { existsSync } from 'node:fs';
import { readdir, readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { parse } from 'yaml';
import { applyTask, HEAD, kudoOperator } from '../../../engine/authoring/kudo/convert.ts';
import { shop } from '../../../engine/authoring/kudo/shop-package.ts';
import { kplan } from '../../../support/cli.ts';
import { writePackage } from '../../../support/package-folder.ts';

type Files = Parameters<typeof writePackage>[1];

async function prepare(context: TestContext, files: Files) {
  const folder = await writePackage(context, files);
  const out = join(await writePackage(context, {}), 'new');
  const run = (...args: string[]) => kplan(['package', 'import-kudo', folder, '--out', out, ...args]);
  return { folder, out, run, read: (path: string) => readFile(join(out, path), 'utf8') };
}

const withTemplate = (text: string) => ({
  'operator.yaml': kudoOperator([applyTask('app', 't.yaml')]),
  'templates/t.yaml': text,
});
const withChild = (spec: object) => ({
  'operator.yaml': kudoOperator([{ name: 'child', kind: 'KudoOperator', spec }]),
});

test.concurrent('a package and its child import, list their conversions and pass verify', async (context) => {
  const { run, out, read } = await prepare(context, shop);
  const { code, stdout, stderr } = await run();
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(/- trigger: not-allowed becomes immutable: true\n {4}params.yaml:8\n/);
  expect(parse(await read('operator.yaml')).tasks[1].spec).toEqual({
    package: './children/stock',
    instanceName: '{{instance.name}}-stock',
    parameters: {
      SHELVES: '{{fromYaml params.SHELVES}}',
      LABEL: '1.10',
      FOR: '{{instance.name}}',
      COLD: true,
    },
  });
  expect(await kplan(['package', 'verify', out])).toMatchObject({ code: 0 });
});

test.concurrent('a folder that is not empty is left alone', async (context) => {
  const folder = await writePackage(context, withTemplate(HEAD));
  const out = await writePackage(context, { 'notes.txt': 'mine' });
  const { code, stderr } = await kplan(['package', 'import-kudo', folder, '--out', out]);
  expect(code).toBe(2);
  expect(stderr).toContain(`${out} is not empty`);
  expect(await readdir(out)).toEqual(['notes.txt']);
});

test.concurrent(
  'what does not convert is named, exits with 1 and cannot be installed by mistake',
  async (context) => {
    const { run, folder, out } = await prepare(context, withTemplate(`${HEAD}a: {{ uuidv4 }}\n`));
    const result = await run('-o', 'json');
    expect(result.code).toBe(1);
    expect(JSON.parse(result.stdout).findings).toEqual([
      {
        severity: 'error',
        file: join(folder, 'templates/t.yaml'),
        line: 4,
        message: expect.stringContaining('uuidv4'),
      },
    ]);
    const verified = await kplan(['package', 'verify', out]);
    expect(verified.code).not.toBe(0);
    expect(verified.output).toMatch(/templates\/t.yaml:4:\d+: .*unconverted/);
  },
);

test.concurrent('an API with no like successor is an error in the new file', async (context) => {
  const { run, out } = await prepare(
    context,
    withTemplate('apiVersion: extensions/v1beta1\nkind: Ingress\nmetadata: {name: a}\n'),
  );
  const { code, stderr } = await run();
  expect(code).toBe(1);
  expect(stderr).toContain(`${out}/templates/t.yaml:1: error: extensions/v1beta1 Ingress was removed`);
});

test.concurrent.for<[string, Files, RegExp]>([
  ['no operator.yaml', { 'operator/operator.yaml': 'name: a' }, /did you mean .*operator\?/],
  [
    'a kplan package',
    { 'operator.yaml': 'apiVersion: kplan.dev/v1' },
    /operator.yaml:1: a KUDO package has apiVersion/,
  ],
  ['a syntax error', withTemplate('a\n{{ if }}'), /templates\/t.yaml:2: a value is missing/],
  [
    'a path out of templates/',
    { 'operator.yaml': kudoOperator([applyTask('a', '../operator.yaml')]) },
    /operator.yaml:10: there is no templates/,
  ],
  [
    'a cycle',
    { ...withChild({ package: './a' }), 'a/operator.yaml': withChild({ package: '../' })['operator.yaml'] },
    /is a child of itself/,
  ],
])('%s exits with 2 and writes nothing', async ([, files, message], context) => {
  const { run, out } = await prepare(context, files);
  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(existsSync(out)).toBe(false);
});

test.concurrent("a link cannot carry the user's files into the package", async (context) => {
  const { run, folder } = await prepare(context, withTemplate(HEAD));
  await symlink(
    join(await writePackage(context, { private: 'x' }), 'private'),
    join(folder, 'templates/link.yaml'),
  );
  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining('leads out of the package') });
});

test.concurrent('files saved on Windows give the same package', async (context) => {
  const text = `${HEAD}a: |\n  {{ if .Name }}\n  x\n  {{ end }}\n`;
  const results = [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`].map(async (saved) => {
    const { run, read } = await prepare(context, withTemplate(saved));
    await run();
    return read('templates/t.yaml');
  });
  expect(await results[1]).toBe(await results[0]);
});

test.concurrent(
  'a child from a repository is found beside its parent, or through --child',
  async (context) => {
    const parent = withChild({ package: 'cellar', operatorVersion: '0.9.0' });
    const child = {
      'cellar/operator/operator.yaml': kudoOperator([{ name: 'a', kind: 'Dummy', spec: { done: true } }]),
    };
    const repository = await writePackage(context, {
      ...child,
      'shop/operator/operator.yaml': parent['operator.yaml'],
    });
    const beside = await kplan([
      'package',
      'import-kudo',
      join(repository, 'shop/operator'),
      '--out',
      join(repository, 'new'),
    ]);
    expect(beside).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/warning: this asks for 0.9.0, but .* has 1.0.0/),
    });

    const [missing, named] = [await prepare(context, parent), await prepare(context, parent)];
    expect(await missing.run()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('add --child cellar=DIR'),
    });
    expect(await named.run('--child', `cellar=${join(repository, 'cellar/operator')}`)).toMatchObject({
      code: 0,
    });
  },
);
