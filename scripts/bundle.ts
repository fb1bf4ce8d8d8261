// Bundles the CLI into a folder, with its launcher, its V8 code cache and the pages of the web view.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type BuildOptions } from 'esbuild';
import { CACHE_FILE, PROGRAM_FILE } from '../cli/compiled-program.ts';
import { bundleWeb } from './bundle-web.ts';

export const root = resolve(fileURLToPath(import.meta.url), '../..');

export const sharedOptions = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  // yaml's build for Node reads the environment at every token, which is slow, and prints the text if
  // LOG_TOKENS is set.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
  // The build gathers the licences in a file of their own.
  legalComments: 'none',
  logLevel: 'error',
} satisfies BuildOptions;

async function commonJs(
  entry: string,
  options: BuildOptions = {},
): Promise<{ code: string; inputs: string[] }> {
  const { outputFiles, metafile } = await build({
    ...sharedOptions,
    ...options,
    entryPoints: [entry],
    format: 'cjs',
    write: false,
    metafile: true,
  });
  return { code: outputFiles[0]?.text ?? '', inputs: Object.keys(metafile.inputs) };
}

/** esbuild escapes strings, but leaves regular expressions as they are. */
function toAscii(code: string): string {
  return code.replaceAll(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/**
 * Writes the CLI into `outDir`, which is then all that it needs; `kplan.cjs` starts it.
 * Returns the files that went into it.
 */
export async function bundle(outDir: string): Promise<string[]> {
  const folder = resolve(outDir);
  const [program, launcher, cacher, web] = await Promise.all([
    commonJs('cli/main.ts', {
      banner: { js: '(function (require, moduleUrl) {"use strict";' },
      footer: { js: '})' },
      define: { 'import.meta.url': 'moduleUrl' },
      supported: { 'dynamic-import': false },
      // Names stay, for the stack traces of KPLAN_DEBUG.
      minifySyntax: true,
      minifyWhitespace: true,
      lineLimit: 500,
    }),
    commonJs('cli/launcher.ts'),
    commonJs('scripts/code-cache.ts'),
    bundleWeb(root, join(folder, 'ui')),
  ]);
  await mkdir(folder, { recursive: true });
  // V8 compares only the source's length, so the cache of an earlier bundle could pass for this one's.
  for (const name of await readdir(folder))
    if (/^program-.*\.cache$/.test(name)) await rm(join(folder, name));
  await writeFile(join(folder, PROGRAM_FILE), toAscii(program.code));
  await writeFile(join(folder, 'kplan.cjs'), launcher.code, { mode: 0o755 });
  const { status, stderr } = spawnSync(process.execPath, ['--input-type=commonjs', '-', folder], {
    input: cacher.code,
    encoding: 'utf8',
    env: { ...process.env, NODE_OPTIONS: '', KPLAN_DEBUG: '1' },
  });
  // The CLI handles uncaught errors in that process, so the exit code alone does not show a failure.
  if (status !== 0 || !existsSync(join(folder, CACHE_FILE)))
    throw new Error(
      `cannot write the code cache. Does echo-server.ts answer every request of an install?\n${stderr}`,
    );
  if (dirname(folder) !== root) {
    // The CLI looks for the shipped operators beside itself and in the folders above.
    await rm(join(folder, 'operators'), { force: true });
    await symlink(join(root, 'operators'), join(folder, 'operators'), 'junction');
  }
  return [...program.inputs, ...web];
}
