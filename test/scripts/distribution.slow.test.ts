import { cp, readdir, readFile, rm, symlink } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { root } from '../../scripts/bundle.ts';
import { testKubeconfig } from '../support/kubeconfig.ts';
import { writePackage } from '../support/package-folder.ts';
import { startProcess } from '../support/process.ts';

const USER = {
  'package.json': '{"type": "module", "private": true}',
  'tsconfig.json': JSON.stringify({
    compilerOptions: { module: 'nodenext', target: 'es2023', strict: true, types: [], noEmit: true },
  }),
  'typed.ts': `import { connect, type PlanRun } from 'kplan';
const client = await connect({ namespace: 'shop' });
export const runs: PlanRun[] = (await client.trigger({ instance: 'db', plan: 'backup' })).runs;
// @ts-expect-error The types are real, so they know that there is no such state.
export const wrong = runs[0]?.status?.state === 'DONE';
`,
  'use.js': `import { connect, InputError } from 'kplan';
await connect({ kubeconfig: 'absent' }).catch((error) => console.log(error instanceof InputError));
`,
};

async function run(cwd: string, program: string, ...args: string[]) {
  // npm passes its own settings on to scripts, and they would send a nested npm back to this checkout.
  const env = { npm_config_local_prefix: undefined, npm_config_prefix: undefined };
  const { code, stdout, output } = await startProcess(program, args, { cwd, env }).done;
  expect(code, output).toBe(0);
  return stdout;
}

/** What a fresh clone holds, so that the builds leave this checkout alone. */
async function freshCopy(context) {
  const folder = await writePackage(context, {});
  const made = new Set(['node_modules', 'dist', 'schemas/generated', '.git', 'test']);
  await cp(root, folder, { recursive: true, filter: (path) => !made.has(relative(root, path)) });
  return folder;
}

/** Returns the type of each file that the page of the web view names, as the server gives it. */
async function filesOfView(cwd: string, bin: string) {
  const server = startProcess(bin, ['ui', '--no-open', '--kubeconfig', testKubeconfig()], { cwd });
  try {
    const [, url] = await server.waitFor(/(http:\S+)\n/);
    const named = (await (await fetch(url)).text()).matchAll(/(?:href|src)="(.+?)"/g);
    const answers = await Promise.all([...named].map(([, path]) => fetch(new URL(path, url))));
    return answers.map(({ headers }) => headers.get('content-type')?.split(';')[0]);
  } finally {
    server.kill();
  }
}

async function installAndUse(context, source: string) {
  const folder = await writePackage(context, USER);
  await run(folder, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source);
  const bin = join(folder, 'node_modules/.bin/kplan');
  await run(folder, process.execPath, join(root, 'node_modules/typescript/bin/tsc'));
  return {
    packages: (await readdir(join(folder, 'node_modules'))).filter((name) => !name.startsWith('.')),
    version: await run(folder, bin, 'version'),
    rendered: await run(folder, bin, 'package', 'render', 'kafka'),
    view: await filesOfView(folder, bin),
    library: await run(folder, process.execPath, 'use.js'),
    notices: await readFile(join(folder, 'node_modules/kplan/dist/THIRD-PARTY-NOTICES.txt'), 'utf8'),
  };
}

const working = {
  packages: ['kplan'],
  version: `kplan ${manifest.version}\n`,
  rendered: expect.stringContaining('kind: '),
  view: ['image/svg+xml', 'text/css', 'text/javascript'],
  library: 'true\n',
  notices: expect.stringMatching(/\ncommander [\d.]+, MIT[^]*Permission is hereby granted[^]*\npreact /),
};

test('the archive from npm pack works outside the checkout', { timeout: 600_000 }, async (context) => {
  const copy = await freshCopy(context);
  await symlink(join(root, 'node_modules'), join(copy, 'node_modules'));
  await run(copy, 'npm', 'pack');
  await rm(join(copy, 'dist'), { recursive: true });
  expect(await installAndUse(context, join(copy, `kplan-${manifest.version}.tgz`))).toEqual(working);
});

test('a git URL installs the same', { timeout: 600_000 }, async (context) => {
  const copy = await freshCopy(context);
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'].flatMap(
    (each) => ['-c', each],
  );
  await run(copy, 'git', 'init');
  await run(copy, 'git', 'add', '.');
  await run(copy, 'git', ...settings, 'commit', '--no-verify', '-m', 'A copy');
  expect(await installAndUse(context, `git+${pathToFileURL(copy).href}`)).toEqual(working);
});
