// An Instance of the postgres package, as its users and their clients see it.
import { expect, type TestContext } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { postgres } from '../cluster/images/postgres.ts';
import { eventually } from '../support/eventually.ts';
import { restricted, type TestNamespace, testNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { instanceCommands } from './instance-commands.ts';

export const small = { RESOURCES: { requests: { cpu: '100m' } }, DISK_SIZE: '256Mi' };

export async function postgresNamespace(context: TestContext) {
  await requireRealPods(context);
  await ensureImage(postgres);
  return testNamespace(context, { labels: restricted });
}

const clientPod = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'client' },
  spec: {
    terminationGracePeriodSeconds: 0,
    securityContext: { runAsNonRoot: true, runAsUser: 999, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [
      {
        name: 'client',
        image: 'postgres:18',
        command: ['sleep', 'infinity'],
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
      },
    ],
  },
};

/** It notes a number only once its commit has been acknowledged. */
const WRITER = `for ((n = 1; ; n++)); do
  PGCONNECT_TIMEOUT=2 timeout -s KILL 5 psql "$0" -c "INSERT INTO written VALUES ($n)" && echo $n >> /tmp/acknowledged
  sleep 0.5
done`;

export async function postgresInstance(ns: TestNamespace, name: string) {
  await ns.apply(clientPod);
  const shell = async (pod: string, script: string, ...args: string[]) => {
    const result = await ns.kubectl(['exec', pod, '--', 'bash', '-ec', script, ...args]);
    expect(result.code, result.output).toBe(0);
    return result.stdout.trim();
  };
  const secret = async (): Promise<Record<string, string>> => {
    const { data } = await ns.get('Secret', `${name}-superuser`);
    return Object.fromEntries(Object.entries<string>(data).map(([key, value]) => [key, atob(value)]));
  };
  /** Logs in with the Secret, and verifies the server's certificate. `host` is a Service or a pod. */
  const sql = async (query: string, host = `${name}-rw`, given: Record<string, string> = {}) => {
    const login = { ...(await secret()), ...given };
    const address = /-\d$/.test(host) ? `${host}.${name}-pods.${ns.name}.svc.cluster.local` : host;
    const script = `echo "$0" > /tmp/ca.$$
      PGPASSWORD=$1 psql -XAtq "host=$2 user=postgres sslmode=verify-full sslrootcert=/tmp/ca.$$ connect_timeout=60" -c "$3"`;
    return shell('client', script, login['ca.crt']!, login.password!, address, query);
  };
  const state = async () => (await ns.get('Instance', name)).status.state;
  const pods = () => ns.list('Pod', `app.kubernetes.io/instance=${name},app.kubernetes.io/component=server`);
  const acknowledged = async () => (await shell('client', 'cat /tmp/acknowledged')).split('\n');

  return {
    ...instanceCommands(ns, 'postgres', name),
    shell,
    secret,
    sql,
    state,
    primary: async (): Promise<string> => (await state()).primary,
    podUids: async () => (await pods()).map(({ metadata }) => metadata.uid),
    /** Waits until every server gives this answer. */
    expectOnAll: (query: string, answer: string) =>
      eventually(async () => {
        for (const { metadata } of await pods()) expect(await sql(query, metadata.name)).toBe(answer);
      }),
    whenStreaming: (standbys: number) =>
      eventually(async () => {
        const count = "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'";
        expect(await sql(count)).toBe(String(standbys));
      }),
    startWriter: async () => {
      await eventually(() => sql('CREATE TABLE IF NOT EXISTS written (n int)'));
      await shell('client', 'bash -c "$0" "$1" &> /dev/null &', WRITER, (await secret()).uri!);
    },
    /** Waits for one more commit, and finds all that were acknowledged. */
    expectNothingLost: async () => {
      const before = (await eventually(acknowledged)).length;
      const numbers = await eventually(async () => {
        const now = await acknowledged();
        expect(now.length).toBeGreaterThan(before);
        return now;
      });
      const stored = (await eventually(() => sql('SELECT n FROM written'))).split('\n');
      expect(numbers.filter((n) => !stored.includes(n))).toEqual([]);
    },
  };
}
