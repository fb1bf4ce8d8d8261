// Follows the health of an Instance's objects and of their pods, by the same rules as a run.
import { shortHash } from '../../api/derived-name.ts';
import { instanceRef } from '../../api/instance-name.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import { groupKind, type KubeObject, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { rulesBetweenRuns } from '../../executor/health-rules.ts';
import type { Pod } from '../../health/built-in-kinds.ts';
import type { JudgeOptions } from '../../health/judge.ts';
import { containersOf } from '../../health/pods/pod-trouble.ts';
import { withSavedState } from '../../instance/saved-state.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError, isForbidden, UnservedKindError } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import { entriesOf, type Entry, isJob } from '../../objects/inventory.ts';
import { assess } from '../../objects/observing/assess.ts';
import { hasPods, ifReadable, podsOf } from '../../objects/observing/gather-evidence.ts';
import { ownedSelector, owns } from '../../objects/owner.ts';
import { readInServedVersion } from '../../objects/removing/served-version.ts';
import { requirePackage } from '../../operations/lookup.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';
import { DEFAULT_CLUSTER_DOMAIN } from '../../parameters/platform.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import { type Redact, redactorOf } from '../../util/redact.ts';
import type { ObjectHealth, Snapshot } from '../types/live.ts';
import type { InstanceRequest, PrepareOptions } from '../types/requests.ts';
import { chartValueTexts } from './chart-values.ts';
import { snapshots } from './snapshots.ts';

/** What judging an Instance's objects needs from its package and its Secrets. */
interface Rules {
  options: JudgeOptions;
  redact: Redact;
}

/** A reason may quote a status, so one that cannot be masked is not shown. */
const HIDDEN: Redact = () => "the reason is not shown, because you may not read the Instance's Secrets";

async function rulesOf(cluster: Cluster, instance: Instance, clusterDomain: string): Promise<Rules> {
  const { metadata, spec, status } = instance;
  const pkg = await requirePackage(cluster, status?.target?.operatorVersion ?? spec.operatorVersion);
  const hasSecrets = [status?.target, status?.replaced].some((each) => each?.secrets);
  try {
    return {
      options: await rulesBetweenRuns(instance, pkg, {
        executor: { cluster, clusterDomain },
        tenant: cluster,
      }),
      redact: redactorOf([
        ...(hasSecrets ? await new FrozenValues(cluster, metadata).all() : []),
        ...(status?.target ? await chartValueTexts(cluster, metadata, pkg, status.target) : []),
      ]),
    };
  } catch (error) {
    if (!isForbidden(error)) throw error;
    return { options: { rulesOfRuns: pkg.operator.health }, redact: HIDDEN };
  }
}

function editionOf({
  metadata: { uid = '', generation, resourceVersion = '', labels, annotations },
}: KubeObject): string {
  return shortHash([uid, generation ?? resourceVersion, JSON.stringify([labels, annotations])]);
}

function podFacts(pod: Pod): Pick<ObjectHealth, 'role' | 'node' | 'restarts'> {
  const restarts = containersOf(pod).reduce((sum, { restartCount = 0 }) => sum + restartCount, 0);
  return { role: pod.metadata.labels?.[Label.role], node: pod.spec?.nodeName, restarts };
}

function byName(a: KubeObject, b: KubeObject): number {
  return a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true });
}

/** Judges the objects of one Instance once. */
class Inspection {
  constructor(
    private readonly cluster: Cluster,
    private readonly view: View,
    private readonly instance: Instance,
    private readonly rules: Rules,
  ) {}

  /** One object that cannot be read or judged must not hide the others. */
  async entry(entry: Entry): Promise<ObjectHealth[]> {
    const { apiVersion, kind, namespace, name } = entry;
    const ref = { apiVersion, kind, namespace, name };
    try {
      const objects = await (isJob(ref) ? this.jobs(ref) : this.find(ref));
      if (objects.length === 0 && entry.prunable)
        return [{ ...ref, verdict: 'missing', reason: 'does not exist', pods: [] }];
      return await Promise.all(objects.map((object) => this.judge(object)));
    } catch (error) {
      const isOwn = [ApiError, UnservedKindError, InputError].some((type) => error instanceof type);
      if (!isOwn || (error as ApiError).status === 401) throw error;
      const reason = isForbidden(error) ? 'you may not read it' : this.rules.redact(messageOf(error));
      return isJob(ref) ? [] : [{ ...ref, verdict: 'unknown', reason, pods: [] }];
    }
  }

  private async jobs({ name: _none, ...kind }: ObjectRef): Promise<KubeObject[]> {
    const { metadata } = this.instance;
    const jobs = await this.view.list({ ...kind, labelSelector: ownedSelector(metadata) });
    return jobs.filter((job) => owns(metadata, job)).sort(byName);
  }

  /** An object that is not in the shared watch may only have lost its label. */
  private async find(ref: ObjectRef): Promise<KubeObject[]> {
    const { view } = this;
    const found = await readInServedVersion(
      this.cluster,
      ref,
      async (served) =>
        (await view.get(served, ownedSelector(this.instance.metadata))) ?? this.cluster.get(served),
    );
    return found ? [found] : [];
  }

  private async judge(object: KubeObject): Promise<ObjectHealth> {
    const { view, rules } = this;
    const { state, unproven, reason } = await assess(object, view, rules.options);
    const ownsPods = hasPods(object) && object.kind !== 'PodDisruptionBudget';
    const pods = (ownsPods ? await ifReadable(podsOf(object, view)) : undefined) ?? [];
    return {
      ...refOf(object),
      verdict: unproven ? 'unproven' : state,
      reason: state === 'healthy' && rules.redact === HIDDEN ? state : rules.redact(reason),
      edition: editionOf(object),
      ...(groupKind(object) === 'Pod' && podFacts(object as Pod)),
      pods: await Promise.all(pods.sort(byName).map((pod) => this.judge(pod))),
    };
  }
}

export function watchObjects(
  cluster: Cluster,
  request: InstanceRequest,
  { clusterDomain = DEFAULT_CLUSTER_DOMAIN }: PrepareOptions = {},
): AsyncGenerator<Snapshot<ObjectHealth[]>> {
  let known: { basis: string; rules: Rules } | undefined;
  return snapshots(cluster, async (view) => {
    const stored = await view.get<Instance>(
      instanceRef({ namespace: cluster.namespace, name: request.instance }),
    );
    const instance = stored && withSavedState(stored);
    const { inventory = [], target, state } = instance?.status ?? {};
    if (!instance || inventory.length === 0) return [];
    const basis = JSON.stringify([instance.metadata.uid, target, state]);
    if (known?.basis !== basis) known = { basis, rules: await rulesOf(cluster, instance, clusterDomain) };
    const inspection = new Inspection(cluster, view, instance, known.rules);
    return (await Promise.all(entriesOf(inventory).map((entry) => inspection.entry(entry)))).flat();
  });
}
