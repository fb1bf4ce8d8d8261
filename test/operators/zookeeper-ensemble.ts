// What the ZooKeeper tests share: an Instance, and ways to look at it that owe nothing to the package's scripts.
import { cp, readFile, writeFile } from 'node:fs/promises';
import { expect, type TestContext } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { zookeeper } from '../cluster/images/zookeeper.ts';
import { eventually } from '../support/eventually.ts';
import { restricted, testNamespace } from '../support/namespace.ts';
import { writePackage } from '../support/package-folder.ts';
import { requireRealPods } from '../support/real-pods.ts';

export const instance = 'zookeeper-instance';
export const servers = 'app.kubernetes.io/component=server';
export const cheapJvm = '-XX:+UseSerialGC -XX:TieredStopAtLevel=1';
export const clientCommand = `java -Xmx32m ${cheapJvm} -cp "$(echo /apache-zookeeper-*-bin/lib)/*" \
  -Dlogback.configurationFile=/etc/kplan/logback.xml -Dlog.level=ERROR org.apache.zookeeper.ZooKeeperMain`;

const resources = { requests: { cpu: '10m' }, limits: { memory: '512Mi' } };
const small = {
  RESOURCES: resources,
  JOB_RESOURCES: resources,
  HEAP_OPTIONS: '-Xmx96m',
  JVM_OPTIONS: cheapJvm,
};

/** What a client with TLS needs, in PEM. Without a keystore it shows no certificate. */
interface Credentials {
  keystore?: string;
  ca: string;
}

/** The system properties that the manual gives for a Java client with TLS. */
export function tlsOptions(trustStore: string, keyStore?: string) {
  const settings = [
    'client.secure=true',
    'clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty',
    `ssl.trustStore.location=${trustStore}`,
    'ssl.trustStore.type=PEM',
    ...(keyStore ? [`ssl.keyStore.location=${keyStore}`] : []),
  ];
  return settings.map((setting) => `-Dzookeeper.${setting}`).join(' ');
}

const asInput = (commands: string[]) => `${commands.join('\n')}\n`;

/** A namespace that enforces `restricted`, and commands for the Instance that is yet to be installed there. */
export async function prepareZookeeper(context: TestContext, source = 'zookeeper') {
  await requireRealPods(context);
  await ensureImage(zookeeper);
  const ns = await testNamespace(context, { labels: restricted });

  async function succeed(args: string[]) {
    const result = await ns.kplan(args);
    expect(result.code, result.output).toBe(0);
    return result;
  }
  async function refusal(args: string[]) {
    const { code, output } = await ns.kplan(args);
    expect(code, output).toBe(1);
    return output;
  }
  async function valuesFile(values: object) {
    const folder = await writePackage(context, { 'values.yaml': { ...small, ...values } });
    return ['-P', `${folder}/values.yaml`];
  }
  async function shell(ordinal: number, script: string, input?: string) {
    const exec = ['exec', '-i', `${instance}-${ordinal}`, '--', 'bash', '-c', script];
    const { code, stdout, output } = await ns.kubectl(exec, { input });
    expect(code, output).toBe(0);
    return stdout;
  }
  const ask = (ordinal: number, word: string) =>
    shell(ordinal, `exec 3<>/dev/tcp/127.0.0.1/2181; echo ${word} >&3; cat <&3`);
  function clientScript(host: string, credentials?: Credentials) {
    const command = `${clientCommand} -server ${host}.${ns.name}.svc.cluster.local 2>&1`;
    if (!credentials) return command;
    const options = tlsOptions('/tmp/test-ca.crt', credentials.keystore && '/tmp/test.pem');
    return `echo '${credentials.ca}' >/tmp/test-ca.crt; echo '${credentials.keystore}' >/tmp/test.pem
      JDK_JAVA_OPTIONS='${options}' ${command}`;
  }
  const withValues = (values: string[]) => [
    '--instance',
    instance,
    ...values.flatMap((value) => ['-p', value]),
  ];

  return {
    ns,
    succeed,
    refusal,
    valuesFile,
    install: async (values = {}) => succeed(['install', source, ...(await valuesFile(values))]),
    shell,
    ask,
    update: (...values: string[]) => ['update', ...withValues(values)],
    trigger: (plan: string, ...values: string[]) => [
      'plan',
      'trigger',
      '--name',
      plan,
      ...withValues(values),
    ],
    /** Runs commands of ZooKeeper's own client against one server, with TLS if it has credentials. */
    client: (ordinal: number, commands: string[], credentials?: Credentials) =>
      shell(
        ordinal,
        clientScript(`${instance}-${ordinal}.${instance}-headless`, credentials),
        asInput(commands),
      ),
    /** What a client prints that connects to the Service, with TLS if it has credentials. It may fail. */
    visit: (commands: string[], credentials?: Credentials) =>
      shell(0, `${clientScript(`${instance}-client`, credentials)} || true`, asInput(commands)),
    /** What the package publishes for clients with TLS. */
    credentials: async (): Promise<Credentials> => {
      const { data } = await ns.get('Secret', `${instance}-client-tls`);
      return { keystore: atob(data['keystore.pem']), ca: atob(data['ca.crt']) };
    },
    /** The ordinals that vote, as server 0 has them. */
    voters: async () => {
      const lines = (await ask(0, 'conf')).matchAll(/^server\.\d+=[^.]*-(\d+)\..*:participant/gm);
      return [...lines].map(([, ordinal]) => Number(ordinal)).sort((a, b) => a - b);
    },
    /** UIDs by name. */
    pods: async () =>
      Object.fromEntries(
        (await ns.list('Pod', servers)).map(({ metadata }) => [metadata.name, metadata.uid]),
      ),
    /** Sizes, by ordinal. */
    disks: async () => (await ns.list('pvc', servers)).map(({ status }) => status.capacity.storage),
  };
}

export type Ensemble = Awaited<ReturnType<typeof prepareZookeeper>>;

export async function installZookeeper(context: TestContext, parameters = {}, source = 'zookeeper') {
  const zk = await prepareZookeeper(context, source);
  await zk.install(parameters);
  return zk;
}

export async function leaderOf({ ask, voters }: Ensemble) {
  for (const ordinal of await voters())
    if ((await ask(ordinal, 'srvr')).includes('Mode: leader')) return ordinal;
  throw new Error('no server leads');
}

/** The order in which a roll must replace three servers. */
export async function leaderLast(zk: Ensemble) {
  const leader = await leaderOf(zk);
  return [...[2, 1, 0].filter((ordinal) => ordinal !== leader), leader];
}

/** Shrinks an ensemble that has a writer beside it, while a quota keeps the server `dead` from coming back. */
export async function shrinkPastDeadServer(zk: Ensemble, dead: number, replicas: number) {
  const { ns } = zk;
  const running = String((await zk.voters()).length + 1);
  await ns.apply({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'full' },
    spec: { hard: { pods: 0 } },
  });
  await eventually(async () =>
    expect((await ns.get('ResourceQuota', 'full')).status.used.pods).toBe(running),
  );
  await ns.kubectl(['delete', 'pod', `${instance}-${dead}`]);
  const shrunk = zk.succeed(zk.update(`REPLICAS=${replicas}`));
  await eventually(async () => expect(await zk.disks()).toHaveLength(replicas), { timeout: 300_000 });
  // The check at the end needs a pod.
  await ns.remove('ResourceQuota', 'full');
  await shrunk;
}

/** A copy of the package in which some files, named from `operators/`, are edited. */
export async function editedPackage(context: TestContext, files: string[], edit: (text: string) => string) {
  const folder = await writePackage(context, {});
  for (const name of ['common', 'zookeeper'])
    await cp(`${import.meta.dirname}/../../operators/${name}`, `${folder}/${name}`, { recursive: true });
  for (const file of files)
    await writeFile(`${folder}/${file}`, edit(await readFile(`${folder}/${file}`, 'utf8')));
  return `${folder}/zookeeper`;
}
