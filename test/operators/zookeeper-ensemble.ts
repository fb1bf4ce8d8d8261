// What the ZooKeeper tests share: an Instance, and ways to look at it that owe nothing to the package's scripts.
import { expect, type TestContext } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { zookeeper } from '../cluster/images/zookeeper.ts';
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

/** Installs the shipped package in a namespace that enforces `restricted`. */
export async function installZookeeper(context: TestContext, parameters = {}, source = 'zookeeper') {
  await requireRealPods(context);
  await ensureImage(zookeeper);
  const ns = await testNamespace(context, { labels: restricted });

  async function succeed(args: string[]) {
    const result = await ns.kplan(args);
    expect(result.code, result.output).toBe(0);
    return result;
  }
  async function install(values = {}) {
    const folder = await writePackage(context, { 'values.yaml': { ...small, ...values } });
    return succeed(['install', source, '-P', `${folder}/values.yaml`]);
  }
  async function shell(ordinal: number, script: string, input?: string) {
    const exec = ['exec', '-i', `${instance}-${ordinal}`, '--', 'bash', '-c', script];
    const { code, stdout, output } = await ns.kubectl(exec, { input });
    expect(code, output).toBe(0);
    return stdout;
  }
  const ask = (ordinal: number, word: string) =>
    shell(ordinal, `exec 3<>/dev/tcp/127.0.0.1/2181; echo ${word} >&3; cat <&3`);
  const withValues = (values: string[]) => [
    '--instance',
    instance,
    ...values.flatMap((value) => ['-p', value]),
  ];

  await install(parameters);
  return {
    ns,
    succeed,
    install,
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
    /** Runs commands of ZooKeeper's own client against one server. */
    client: (ordinal: number, commands: string[]) =>
      shell(ordinal, `${clientCommand} 2>&1`, `${commands.join('\n')}\n`),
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

export type Ensemble = Awaited<ReturnType<typeof installZookeeper>>;
