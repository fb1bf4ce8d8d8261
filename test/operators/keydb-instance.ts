import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, type TestContext } from 'vitest';
import { restricted, type TestNamespace, testNamespace } from '../support/namespace.ts';
import { startProcess } from '../support/process.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { instanceCommands } from './instance-commands.ts';

export const small = { RESOURCES: { requests: { cpu: '10m' }, limits: { memory: '256Mi' } } };

export async function keydbNamespace(context: TestContext) {
  await requireRealPods(context);
  return testNamespace(context, { labels: restricted });
}

/** An Instance of the keydb package, as its users and their clients see it. */
export function keydbInstance(ns: TestNamespace, name: string, server: 'keydb' | 'valkey') {
  const password = async () => atob((await ns.get('Secret', `${name}-client`)).data.password);
  const shell = (ordinal: number, input: string, ...command: string[]) =>
    ns.kubectl(['exec', '-i', `${name}-${ordinal}`, '-c', 'server', '--', ...command], { input });

  return {
    ...instanceCommands(ns, 'keydb', name),
    password,
    shell,
    podUids: async (): Promise<string[]> => {
      const pods = await ns.list(
        'Pod',
        `app.kubernetes.io/instance=${name},app.kubernetes.io/component=server`,
      );
      return pods.map((pod: { metadata: { uid: string } }) => pod.metadata.uid);
    },
    /** Sends commands to one server as a client, and returns the lines of the replies. */
    ask: async (ordinal: number, commands: string[], given?: string) => {
      const login = `REDISCLI_AUTH=${given ?? (await password())}`;
      const result = await shell(ordinal, `${commands.join('\n')}\n`, 'env', login, `${server}-cli`);
      expect(result.code, result.output).toBe(0);
      return result.stdout.split('\n').filter(Boolean);
    },
  };
}

/**
 * A client that rereads the Secret and connects anew for each request. It uses the password that it
 * read one request earlier, so that it always lags behind, as a mounted Secret does.
 */
export async function startRereadingClient(context: TestContext, ns: TestNamespace, name: string) {
  const forward = startProcess('kubectl', ['-n', ns.name, 'port-forward', `pod/${name}-0`, ':6379'], {
    env: { KUBECONFIG: ns.kubeconfig },
  });
  const stopping = new AbortController();
  context.onTestFinished(() => {
    stopping.abort();
    forward.kill();
  });
  const port = Number((await forward.waitFor(/127\.0\.0\.1:(\d+)/))[1]);

  async function increment(password: string) {
    const socket = connect(port, '127.0.0.1').setEncoding('utf8');
    let reply = '';
    socket.on('data', (text) => (reply += String(text)));
    socket.write(`AUTH ${password}\r\nINCR requests\r\nQUIT\r\n`);
    await once(socket, 'close');
    return reply;
  }

  const { password: readPassword } = keydbInstance(ns, name, 'valkey');
  const seen = { requests: 0, failures: [] as string[], passwords: new Set<string>() };
  let password = await readPassword();
  const finished = (async () => {
    while (!stopping.signal.aborted) {
      const next = await readPassword();
      await new Promise((resolve) => setTimeout(resolve, 50));
      const reply = await increment(password).catch(String);
      if (/^\+OK\r\n:\d+\r\n/.test(reply)) seen.requests += 1;
      else seen.failures.push(reply);
      seen.passwords.add(password);
      password = next;
    }
  })();

  return async () => {
    stopping.abort();
    await finished;
    return seen;
  };
}
