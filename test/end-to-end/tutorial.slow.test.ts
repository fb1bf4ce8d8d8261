import { copyFile, readFile, symlink, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { test } from 'vitest';
import { cliPath, ensureInitialized } from '../support/cli.ts';
import { restricted, testNamespace } from '../support/namespace.ts';
import { startProcess } from '../support/process.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { startRegistry } from '../support/registry.ts';
import { scratchFolder } from '../support/run-folder.ts';

const root = join(import.meta.dirname, '../..');
const [walkThrough = '', example = ''] = (await readFile(join(root, 'docs/tutorial.md'), 'utf8')).split(
  /^## Next/m,
);

/** Each `sh` block, with the lines of the `text` block after it, in which … stands for anything. */
function blocksOf(markdown: string) {
  return [...markdown.matchAll(/^```sh\n([^]*?)^```\n(?:\n```text\n([^]*?)^```)?/gm)].map(
    ([, script, shown = '']) => ({
      script: script!,
      shown: shown
        .split('\n')
        .filter(Boolean)
        .map(
          (line) =>
            new RegExp(
              line
                .replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&')
                .replaceAll('…', '.*')
                .replaceAll(/ +/g, ' +'),
            ),
        ),
    }),
  );
}

test.concurrent.for([
  ['from package new to a trigger that heals', walkThrough, 12],
  ['with the example package', example, 1],
] as const)(
  "the tutorial's commands work as shown, %s",
  { timeout: 600_000 },
  async ([, markdown, count], context) => {
    const { expect } = context;
    await requireRealPods(context);
    await ensureInitialized();
    const ns = await testNamespace(context, { labels: restricted });
    const [cwd, bin] = [await scratchFolder(), await scratchFolder()];
    await symlink(join(root, 'examples'), join(cwd, 'examples'));
    await writeFile(join(bin, 'kplan'), '#!/bin/sh\nexec "$NODE" "$KPLAN" "$@"\n', { mode: 0o755 });
    const env = {
      NODE: process.execPath,
      KPLAN: await cliPath(),
      PATH: bin + delimiter + process.env.PATH,
      KUBECONFIG: join(bin, 'kubeconfig'),
      DOCKER_CONFIG: bin,
      REGISTRY: markdown.includes('$REGISTRY') ? (await startRegistry(context)).host : undefined,
      NO_COLOR: '1',
    };
    await copyFile(ns.kubeconfig, env.KUBECONFIG);
    const shell = (script: string) => startProcess('sh', ['-ec', script], { cwd, env }).done;
    expect((await shell(`kubectl config set-context --current --namespace ${ns.name}`)).code).toBe(0);

    // If a block fails, the tutorial's own last step does not stop its controller.
    context.onTestFinished(async () => {
      await shell('kill "$(cat controller.pid)"');
    });

    const blocks = blocksOf(markdown);
    expect(blocks).toHaveLength(count);
    for (const { script, shown } of blocks) {
      const { code, output } = await shell(script);
      expect(code, script + output).toBe(0);
      for (const line of shown) expect(output).toMatch(line);
    }
  },
);
