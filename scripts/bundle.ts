import { mkdir, rm, symlink } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

export const root = resolve(fileURLToPath(import.meta.url), '../..');

/** Writes the CLI into `outDir`, which is then all that it needs; `kplan.cjs` starts it. */
export async function bundle(outDir: string): Promise<void> {
  await mkdir(outDir, { recursive: true });
  await build({
    absWorkingDir: root,
    entryPoints: ['cli/main.ts'],
    outfile: resolve(outDir, 'kplan.cjs'),
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    banner: {
      js: '#!/usr/bin/env node\n"use strict";const moduleUrl=require("node:url").pathToFileURL(__filename).href;',
    },
    define: { 'import.meta.url': 'moduleUrl' },
    logLevel: 'error',
  });
  if (dirname(resolve(outDir)) === root) return;
  // The CLI looks for the shipped operators beside itself and in the folders above.
  await rm(join(outDir, 'operators'), { force: true });
  await symlink(join(root, 'operators'), join(outDir, 'operators'), 'junction');
}
