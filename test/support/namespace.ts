import type { TestContext } from 'vitest';
import { type Api, ignoreNotFound } from '../cluster/api.ts';
import { cliPath, ensureInitialized, startCli } from './cli.ts';
import { eventually } from './eventually.ts';
import { kubeconfigWithToken, testKubeconfig } from './kubeconfig.ts';
import { objectsIn } from './objects.ts';
import { type ProcessOptions, type RunningProcess, startProcess } from './process.ts';
import { testApi } from './test-api.ts';

interface NamespaceOptions {
  /** Unset, a new name is made up. */
  name?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** A private cluster's, in place of the shared one. */
  kubeconfig?: string;
}

/** Labels that make a namespace enforce the `restricted` Pod Security Standard. */
export const restricted = { 'pod-security.kubernetes.io/enforce': 'restricted' };

/** Options go before a `--`, after which kubectl reads a command. */
function withNamespace(args: string[], name: string) {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  if (args.slice(0, end).some((arg) => /^(-n|--namespace(=.*)?)$/.test(arg))) return args;
  return args.toSpliced(end, 0, '-n', name);
}

/** With no controller to lift them, the finalizers of Instances would hold the namespace for ever. */
async function deleteNamespace(api: Api, name: string) {
  await api.delete(`/api/v1/namespaces/${name}`);
  const path = `/apis/kplan.dev/v1/namespaces/${name}/instances`;
  const instances = await api.get(path).catch(ignoreNotFound);
  for (const { metadata } of instances?.items ?? []) {
    if (!metadata.finalizers) continue;
    await api.patch(`${path}/${metadata.name}`, { metadata: { finalizers: null } }).catch(ignoreNotFound);
  }
}

/** A namespace that several tests share. Call `close` when they are done. */
export async function createNamespace(options: NamespaceOptions = {}) {
  const { labels, annotations, kubeconfig = testKubeconfig() } = options;
  const api = testApi(kubeconfig);
  const created = await api.post('/api/v1/namespaces', {
    metadata: { name: options.name, generateName: 'test-', labels, annotations },
  });
  const name: string = created.metadata.name;
  const accounts = `/api/v1/namespaces/${name}/serviceaccounts`;
  // No pod is admitted before this exists.
  await eventually(() => api.get(`${accounts}/default`));

  const children: RunningProcess[] = [];
  const track = (child: RunningProcess) => {
    children.push(child);
    return child;
  };
  const onCluster = (given?: ProcessOptions) => ({
    ...given,
    env: { KUBECONFIG: kubeconfig, ...given?.env },
  });

  /** Starts the CLI in this namespace. Its first use in a test run waits for the bundle and `kplan init`. */
  function start(args: string[], given?: ProcessOptions) {
    let child: RunningProcess | undefined;
    const started = (async () => {
      await ensureInitialized(kubeconfig);
      child = track(startCli(await cliPath(), withNamespace(args, name), onCluster(given)));
      return child;
    })();
    return {
      get pid() {
        if (!child) throw new Error('the CLI has not started yet: await waitFor() or `started` first');
        return child.pid;
      },
      started,
      output: () => child?.output() ?? '',
      waitFor: async (pattern: RegExp, wait?: { timeout?: number }) => (await started).waitFor(pattern, wait),
      kill: (signal?: NodeJS.Signals) =>
        child ? child.kill(signal) : void started.then((late) => late.kill(signal)),
      done: started.then(({ done }) => done),
    };
  }

  return {
    name,
    kubeconfig,
    ...objectsIn(api, name),
    start,
    kplan: (args: string[], given?: ProcessOptions) => start(args, given).done,
    kubectl: (args: string[], given?: ProcessOptions) =>
      track(startProcess('kubectl', withNamespace(args, name), onCluster(given))).done,
    /** A kubeconfig with a token of that ServiceAccount, which is created if need be. */
    kubeconfigFor: async (account: string) => {
      const path = `${accounts}/${account}`;
      if (!(await api.get(path).catch(ignoreNotFound)))
        await api.post(accounts, { metadata: { name: account } });
      const { status } = await api.post(`${path}/token`, { spec: {} });
      return kubeconfigWithToken(kubeconfig, status.token, name);
    },
    close: async () => {
      for (const child of children) child.kill('SIGKILL');
      // Deleting a namespace costs the server more than most tests do. In a cluster that is about to go, only pods matter.
      const isThrowAway = kubeconfig === process.env.KPLAN_TEST_THROW_AWAY;
      if (isThrowAway && (await api.get(`/api/v1/namespaces/${name}/pods?limit=1`)).items.length === 0)
        return;
      await deleteNamespace(api, name);
    },
  };
}

export type TestNamespace = Awaited<ReturnType<typeof createNamespace>>;

/** A namespace of this test's own. It goes when the test ends, with the processes started in it. */
export async function testNamespace(
  context: Pick<TestContext, 'onTestFinished'>,
  options?: NamespaceOptions,
) {
  const namespace = await createNamespace(options);
  context.onTestFinished(namespace.close);
  return namespace;
}
