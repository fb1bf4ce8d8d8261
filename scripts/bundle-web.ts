// Bundles the pages of the web view. They are files of their own, so that no command has to read them.
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';

/** Writes app.js, app.css and icon.svg into `folder`. Returns the files that went into them. */
export async function bundleWeb(root: string, folder: string): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: { app: 'ui/web/main.tsx' },
    outdir: folder,
    bundle: true,
    minify: true,
    format: 'esm',

    loader: { '.svg': 'dataurl' },
    legalComments: 'none',
    logLevel: 'error',
    metafile: true,
  });
  await copyFile(join(root, 'ui/web/icon.svg'), join(folder, 'icon.svg'));
  return Object.keys(metafile.inputs);
}
