import { chmod, mkdir, rm, symlink } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type BuildOptions } from 'esbuild';

export const root = resolve(fileURLToPath(import.meta.url), '../..');

export const sharedOptions = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'error',
} satisfies BuildOptions;

/**
 * Writes the CLI into `outDir`, which is then all that it needs; `kplan.cjs` starts it.
 * Returns the files that went into it.
 */
export async function bundle(outDir: string): Promise<string[]> {
  await mkdir(outDir, { recursive: true });
  const { metafile } = await build({
    ...sharedOptions,
    entryPoints: ['cli/main.ts'],
    outfile: resolve(outDir, 'kplan.cjs'),
    format: 'cjs',
    banner: {
      js: '#!/usr/bin/env node\n"use strict";const moduleUrl=require("node:url").pathToFileURL(__filename).href;',
    },
    define: { 'import.meta.url': 'moduleUrl' },
    metafile: true,
  });
  await chmod(join(outDir, 'kplan.cjs'), 0o755);
  if (dirname(resolve(outDir)) !== root) {
    // The CLI looks for the shipped operators beside itself and in the folders above.
    await rm(join(outDir, 'operators'), { force: true });
    await symlink(join(root, 'operators'), join(outDir, 'operators'), 'junction');
  }
  return Object.keys(metafile.inputs);
}
