// Checks a step's assertions against what is in the cluster.
import { instanceRef } from '../../api/instance-name.ts';
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import { ownedObjects } from '../../removal/find/owned-objects.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { KNOWN_RESOURCES } from '../../kube/known-resources.ts';
import type { View } from '../../kube/view.ts';
import { bareScope } from '../../package/offline-scope.ts';
import type { Package } from '../../package/package.ts';
import { compileCel } from '../../template/cel/program.ts';
import type { Scope } from '../../template/scope.ts';
import { parseDuration } from '../../util/duration.ts';
import { InputError } from '../../util/errors.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import { judgeCondition, judgeObjects } from './assertions.ts';
import type { ObjectAssertion } from './test-files.ts';

/** The Instance that the last action concerned, its package, and its latest run. */
export interface Focus {
  instance: string;
  package: Package;
  run?: PlanRun;
}

function namesOf({ instance, package: pkg, run }: Focus, namespace: string): [Scope, JsonObject] {
  const { inputs, outputs, state = null, message = '' } = run?.status ?? {};
  const scope = bareScope(pkg, {
    instance: { name: instance, namespace },
    params: inputs?.values.parameters,
    previous: inputs?.previous?.parameters,
    args: inputs?.args,
    platform: inputs?.platform,
    outputs,
  });
  return [scope, { run: run ? { id: run.metadata.name, plan: run.spec.plan, state, message } : null }];
}

function usualVersionOf(kind: string, instance: Instance | undefined): string {
  const own = instance?.status?.inventory?.find((group) => group.kind === kind)?.apiVersion;
  const known = [...KNOWN_RESOURCES.keys()].find((key) => key.endsWith(`/${kind}`));
  const apiVersion = own ?? known?.slice(0, known.lastIndexOf('/'));
  if (apiVersion === undefined) throw new InputError(`an assertion on ${kind} needs its apiVersion`);
  return apiVersion;
}

export async function checkLive(
  cluster: Cluster,
  focus: Focus,
  assertion: string | ObjectAssertion,
): Promise<string | undefined> {
  const { namespace } = cluster;
  const [scope, extra] = namesOf(focus, namespace);
  const instance = await cluster.get<Instance>(instanceRef({ namespace, name: focus.instance }));
  if (typeof assertion === 'string') {
    const wanted = instance && compileCel(assertion).reads.some(({ name }) => name === 'objects');
    const objects = wanted
      ? await ownedObjects(cluster, instance, (error) => {
          throw error;
        })
      : [];
    return judgeCondition(assertion, scope, { ...extra, objects: objects as unknown as Json });
  }
  const { kind, within, apiVersion = usualVersionOf(kind, instance) } = assertion;
  const query = { apiVersion, kind, namespace };
  const judge = async (view: View): Promise<string | undefined> =>
    judgeObjects(assertion, await view.list(query), scope, extra);
  return within === undefined ? judge(cluster) : eventually(cluster, within, judge);
}

async function eventually(
  cluster: Cluster,
  within: string,
  judge: (view: View) => Promise<string | undefined>,
): Promise<string | undefined> {
  const signal = AbortSignal.timeout(parseDuration(within) ?? 0);
  try {
    await cluster
      .with({ signal })
      .until(async (view) => ((await judge(view)) ? undefined : true), { confirm: true });
    return undefined;
  } catch (error) {
    if (!signal.aborted) throw error;
    const problem = await judge(cluster);
    return problem && `after ${within}, ${problem}`;
  }
}
