import { join, resolve } from 'node:path';
import { testKubeconfig } from './kubeconfig.ts';
import { type ProcessOptions, startProcess } from './process.ts';
import { oncePerRun, runFolder } from './run-folder.ts';

/** The bundled CLI. It is built on first use, so that tests which never run it do not pay for it. */
export async function cliPath() {
  if (process.env.KPLAN_TEST_BIN) return resolve(process.env.KPLAN_TEST_BIN);
  const folder = join(runFolder(), 'dist');
  await oncePerRun('bundle', async () => {
    const { bundle } = await import('../../scripts/bundle.ts');
    await bundle(folder);
  });
  return join(folder, 'kplan.cjs');
}

/** Starts the CLI, cut off from the kubeconfig and the colour settings of whoever runs the tests. */
export function startCli(path: string, args: string[], options: ProcessOptions = {}) {
  const env = {
    KUBECONFIG: join(runFolder(), 'no-kubeconfig'),
    KUBERNETES_SERVICE_HOST: undefined,
    // Node reads these at every start, which takes longer than most commands.
    NODE_EXTRA_CA_CERTS: undefined,
    FORCE_COLOR: undefined,
    NO_COLOR: undefined,
    ...options.env,
  };
  return startProcess(process.execPath, [path, ...args], { ...options, env });
}

/** Runs the CLI to its end, with no cluster. */
export async function kplan(args: string[], options?: ProcessOptions) {
  return startCli(await cliPath(), args, options).done;
}

/** Runs `kplan init` on a cluster, once in a test run. */
export function ensureInitialized(kubeconfig = testKubeconfig()) {
  return oncePerRun(`init-${kubeconfig.replaceAll(/\W/g, '-')}`, async () => {
    const { code, output } = await kplan(['init'], { env: { KUBECONFIG: kubeconfig } });
    if (code !== 0) throw new Error(`kplan init exited with ${code}:\n${output}`);
  });
}
