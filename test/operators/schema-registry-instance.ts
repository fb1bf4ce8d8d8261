import { expect } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { kafka } from '../cluster/images/kafka.ts';
import { registryServer } from '../cluster/images/schema-registry.ts';
import { eventually } from '../support/eventually.ts';
import type { TestNamespace } from '../support/namespace.ts';
import { instanceCommands } from './instance-commands.ts';

export const resources = (memory: string) => ({
  requests: { cpu: '10m', memory: '64Mi' },
  limits: { memory },
});

export const smallRegistry = {
  SERVER: registryServer.name,
  REPLICAS: 1,
  RESOURCES: resources('512Mi'),
  JOB_RESOURCES: resources('384Mi'),
};

/** For KAFKA_PARAMETERS. */
export const smallKafka = {
  BROKERS: 1,
  CONTROLLERS: 1,
  REPLICATION_FACTOR: 1,
  RESOURCES: resources('1Gi'),
  JOB_RESOURCES: resources('512Mi'),
  SERVER_CONFIG: { 'offsets.topic.num.partitions': 1, 'group.initial.rebalance.delay.ms': 0 },
};

export async function ensureRegistryImages() {
  await ensureImage(kafka);
  await ensureImage(registryServer.image);
}

export function registryInstance(ns: TestNamespace, name: string) {
  const selector = `app.kubernetes.io/instance=${name},app.kubernetes.io/component=registry`;
  return {
    ...instanceCommands(ns, 'schema-registry', name),
    revisions: async (): Promise<number> => (await ns.list('ReplicaSet', selector)).length,
    pods: async () => (await ns.list('Pod', selector)).filter(({ metadata }) => !metadata.deletionTimestamp),
  };
}

/** A pod that passes the restricted Pod Security Standard, and ends at once when it is deleted. */
export const barePod = (name: string, container: object, volumes: object[] = []) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, labels: { app: name } },
  spec: {
    terminationGracePeriodSeconds: 0,
    securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [
      {
        name,
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
        ...container,
      },
    ],
    volumes,
  },
});

export const untilReady = (ns: TestNamespace, pod: string) =>
  eventually(async () => {
    const { status } = await ns.get('Pod', pod);
    expect(status.conditions, pod).toContainEqual(expect.objectContaining({ type: 'Ready', status: 'True' }));
  });

/** How to reach a registry. The Secret of a user has these keys. */
export interface Access {
  url: string;
  user?: string;
  password?: string;
  'ca.crt'?: string;
}

/** Starts a pod from which to call registries with curl. */
export async function startClient(ns: TestNamespace) {
  await ns.apply(barePod('client', { image: registryServer.image.name, command: ['sleep', '3600'] }));
  const shell = async (script: string, args: string[] = [], input = '') => {
    await untilReady(ns, 'client');
    return ns.kubectl(['exec', '-i', 'client', '--', 'bash', '-c', script, 'client', ...args], { input });
  };
  /** The status is 0 if there was no answer. */
  const attempt = async (access: Access, method: string, path: string, body?: object) => {
    const { stdout, stderr } = await shell(
      'cat >/tmp/ca.crt; curl -sS --max-time 30 -w %{http_code} "$@"',
      [
        ['-X', method, access.url + path, '-H', 'Content-Type: application/json'],
        access.user ? ['--user', `${access.user}:${access.password}`] : [],
        access['ca.crt'] ? ['--cacert', '/tmp/ca.crt'] : [],
        body ? ['--data', JSON.stringify(body)] : [],
      ].flat(),
      access['ca.crt'],
    );
    return { status: Number(stdout.slice(-3)), text: stdout.slice(0, -3) + stderr };
  };
  const call = async (...request: Parameters<typeof attempt>) => {
    const { status, text } = await attempt(...request);
    expect(status, text).toBe(200);
    return JSON.parse(text);
  };
  return { shell, attempt, call };
}

export type Client = Awaited<ReturnType<typeof startClient>>;

export const schemaOf = (name: string) => ({ schema: JSON.stringify({ type: 'record', name, fields: [] }) });

/** Until /tmp/stop exists, it reads one schema and registers a new one. No request is repeated. */
const liveClient = `
for ((n = 0; n < 2000; n++)); do
  echo "read $(curl -sS --max-time 20 "$1$2" 2>&1)"
  body=\${3/NAME/Live$n}
  echo "wrote Live$n $(curl -sS --max-time 5 -H 'Content-Type: application/json' -d "$body" "$1/subjects/live-$n/versions" 2>&1)"
  [[ ! -e /tmp/stop ]] || break
  sleep 0.3
done`;

/** Makes a change, which may lose no acknowledged write. Returns the reads of the schema Order that failed meanwhile. */
export async function underLiveClient(
  client: Client,
  api: Access,
  orderPath: string,
  change: () => Promise<unknown>,
) {
  await eventually(() => client.call(api, 'GET', orderPath));
  const live = client.shell(liveClient, [api.url, orderPath, JSON.stringify(schemaOf('NAME'))]);
  await change();
  await client.shell('touch /tmp/stop');
  const { stdout } = await live;

  const reads = stdout.match(/^read .*/gm) ?? [];
  const written = [...stdout.matchAll(/^wrote (\w+) \{"id": ?(\d+)/gm)];
  console.info(`${reads.length} reads, and ${written.length} of as many writes were acknowledged`);
  expect(written.length).toBeGreaterThan(5);
  const urls = written.map(([, , each]) => `${api.url}/schemas/ids/${each}`);
  await eventually(async () => {
    const stored = await client.shell('curl -sS "$@"', urls);
    expect(stored.stdout.match(/Live\d+/g)).toEqual(written.map(([, name]) => name));
  });
  return reads.filter((line) => !line.includes('Order'));
}
