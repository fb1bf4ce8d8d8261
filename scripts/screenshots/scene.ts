// Fills a cluster with Instances and runs in every state that the screenshots show.
import type { PlanRun } from '../../engine/api/kplan-objects.ts';
import { run } from '../../test/cluster/command.ts';
import { eventually } from '../../test/support/eventually.ts';
import type { Playground } from '../playground.ts';

/** The addresses of the runs. */
export type Scene = Record<'complete' | 'approval' | 'failed' | 'running', string>;

export async function setScene({ cluster, path }: Playground): Promise<Scene> {
  const env = { KUBECONFIG: cluster.kubeconfig, PATH: `${path}:${process.env.PATH}` };
  const shell = (line: string): Promise<string> => run(['sh', '-c', line], { env, cwd: import.meta.dirname });
  /** Starts a release, and returns its address once its record has this text. */
  const release = async (namespace: string, instance: string, how: string, text: string): Promise<string> => {
    await shell(`kplan plan trigger --name release --instance ${instance} -n ${namespace} --no-wait ${how}`);
    return eventually(
      async () => {
        const list = await shell(
          `kubectl get planruns -n ${namespace} -l kplan.dev/instance=${instance},kplan.dev/plan=release -o json`,
        );
        const found = (JSON.parse(list) as { items: PlanRun[] }).items.find(({ status }) =>
          JSON.stringify(status)?.includes(text),
        );
        if (!found) throw new Error(`no release of ${instance} has ${text}`);
        return `/instances/${namespace}/${instance}/runs/${found.metadata.name}`;
      },
      { timeout: 600_000 },
    );
  };

  await shell('kubectl create namespace prod && kubectl create namespace staging');
  await Promise.all([
    shell('kplan install ./shop --instance shop -n prod -p REPLICAS=2 -p CACHE=true'),
    shell('kplan install ./shop --instance shop -n staging'),
  ]);
  await Promise.all([
    shell('kplan install ./shop --instance outlet -n prod'),
    shell('kplan install ./cache --instance sessions -n prod'),
    shell('kplan install ./cache --instance prices -n staging -p MEMORY_MB=32 --no-wait'),
    shell('kplan install ./shop --instance preview -n staging -p IMAGE=busybox:9.9 --no-wait'),
    shell('kplan update --instance shop -n prod -p REPLICAS=3 -p LOG_LEVEL=warn'),
  ]);
  await shell(`kubectl patch configmap sessions -n prod -p '{"data":{"memory":"1024mb"}}'`);
  const [complete, failed] = await Promise.all([
    release('prod', 'shop', '-p SCHEMA=41', 'AWAITING_APPROVAL'),
    release('staging', 'shop', '-p SCHEMA=42 -p REHEARSE=failure', '"type":"Failed"'),
  ]);
  await shell(
    'kplan plan approve --instance shop -n prod && kplan plan status --instance shop -n prod --wait',
  );
  const [approval, running] = await Promise.all([
    release('prod', 'shop', '-p SCHEMA=42', 'AWAITING_APPROVAL'),
    release('prod', 'outlet', '-p SCHEMA=42 -p REHEARSE=slow', 'outlet-migrate'),
  ]);
  return { complete, approval, failed, running };
}
