// Writes dist/: the CLI, the library with its types, and the licences of what they include.
import { execFileSync } from 'node:child_process';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundle, root, sharedOptions } from './bundle.ts';
import { licenceNotices } from './licence-notices.ts';

const dist = join(root, 'dist');

async function bundleLibrary(): Promise<string[]> {
  const { metafile } = await build({
    ...sharedOptions,
    entryPoints: ['engine/index.ts'],
    outfile: join(dist, 'index.js'),
    format: 'esm',
    // Bundled CommonJS packages load Node's own modules with `require`.
    banner: {
      js: "import { createRequire as makeRequire } from 'node:module';\nconst require = makeRequire(import.meta.url);",
    },
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}

await rm(dist, { recursive: true, force: true });
const included = await Promise.all([bundle(dist), bundleLibrary()]);
await writeFile(join(dist, 'THIRD-PARTY-NOTICES.txt'), await licenceNotices(root, included.flat()));
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.build.json'], {
  cwd: root,
  stdio: 'inherit',
});
