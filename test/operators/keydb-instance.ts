import { expect, type TestContext } from 'vitest';
import { restricted, type TestNamespace, testNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { assign, instanceCommands } from './instance-commands.ts';

export const small = { RESOURCES: { requests: { cpu: '10m' }, limits: { memory: '256Mi' } } };

export const onValkey = { ...small, SERVER: 'valkey' };
export const replicated = { ...onValkey, MODE: 'replicated', REPLICAS: 3 };
export const pair = { ...small, MODE: 'multimaster', REPLICAS: 2 };

export const CRASH = '. /etc/kplan/common.sh; kill -KILL $(info 127.0.0.1 server | field process_id)';

export async function keydbNamespace(context: TestContext) {
  await requireRealPods(context);
  return testNamespace(context, { labels: restricted });
}

/** An Instance of the keydb package, as its users and their clients see it. */
export function keydbInstance(ns: TestNamespace, name: string, server: 'keydb' | 'valkey') {
  const commands = instanceCommands(ns, 'keydb', name);
  const password = async () => atob((await ns.get('Secret', `${name}-client`)).data.password);
  const shell = (ordinal: number, input: string, ...command: string[]) =>
    ns.kubectl(['exec', '-i', `${name}-${ordinal}`, '-c', 'server', '--', ...command], { input });

  return {
    ...commands,
    password,
    shell,
    primary: async (): Promise<string> => (await ns.get('Instance', name)).status.state.primary,
    /** Triggers a plan that must fail, and returns what it printed. */
    refusal: async (plan: string, args = {}) => {
      const result = await commands.attempt('plan', 'trigger', '--name', plan, ...assign(args));
      expect(result.code, result.output).toBe(1);
      return result.output;
    },
    scrape: async (host = name) => {
      const script = String.raw`exec 3<>/dev/tcp/${host}/9121; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3`;
      return (await shell(0, script, 'bash')).stdout;
    },
    podUids: async (): Promise<string[]> => {
      const pods = await ns.list(
        'Pod',
        `app.kubernetes.io/instance=${name},app.kubernetes.io/component=server`,
      );
      return pods.map((pod: { metadata: { uid: string } }) => pod.metadata.uid);
    },
    /** Sends commands to one server as a client, and returns the lines of the replies. */
    ask: async (ordinal: number, lines: string[], given?: string) => {
      const login = `REDISCLI_AUTH=${given ?? (await password())}`;
      const cli = `${server}-cli \${TLS:+--tls --cacert /etc/kplan-tls/ca.crt}`;
      const result = await shell(ordinal, `${lines.join('\n')}\n`, 'env', login, 'sh', '-c', cli);
      expect(result.code, result.output).toBe(0);
      return result.stdout.split('\n').filter(Boolean);
    },
  };
}
