// Finds pods that run an old template and that Kubernetes will not replace. Their workload counts as healthy.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import type { Pod, StatefulSet } from '../../health/built-in-kinds.ts';
import { isObserved } from '../../health/status/generation.ts';
import type { DaemonSet } from '../../health/kinds/daemon-set.ts';
import {
  isOutdated,
  membersOf,
  partitionOf,
  positionOf,
  updatesOnDelete,
} from '../../health/kinds/stateful-set-pods.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import { failed, type Verdict, waiting } from '../../health/verdict.ts';
import type { View } from '../../kube/view.ts';
import { counted } from '../../util/counted.ts';
import type { Json } from '../../util/json.ts';
import { configHashOf } from '../config-hash.ts';
import { changedPaths } from '../fields/field-paths.ts';
import { podsOf } from '../observing/gather-evidence.ts';
import { applierOf, childOf } from '../fields/managed-fields.ts';

/** Returns undefined if all pods are up to date, or if their controller is replacing the others. */
export async function judgeOutdatedPods(workload: KubeObject, view: View): Promise<Verdict | undefined> {
  if (!isObserved(workload)) return undefined;
  const kind = groupKind(workload);
  if (kind === 'StatefulSet.apps') return inStatefulSet(workload as StatefulSet, view);
  if (kind === 'DaemonSet.apps') return inDaemonSet(workload as DaemonSet, view);
  return ['ReplicaSet.apps', 'ReplicationController'].includes(kind)
    ? inReplicaSet(workload, view)
    : undefined;
}

function isStaying(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp;
}

function stillRun(pods: Pod[], workload: KubeObject, why: string): Verdict | undefined {
  const [first, ...more] = pods.filter(isStaying);
  if (!first) return undefined;
  const who = `Pod ${first.metadata.name} ${more.length > 0 ? `and ${more.length} more still run` : 'still runs'}`;
  const what = configHashOf(first) === configHashOf(podTemplateOf(workload)) ? 'template' : 'configuration';
  return failed(`${who} an old ${what}, ${why}`);
}

async function inStatefulSet(set: StatefulSet, view: View): Promise<Verdict | undefined> {
  const partition = updatesOnDelete(set) ? Infinity : partitionOf(set);
  if (partition === 0) return undefined;
  const { present } = membersOf(set, await podsOf(set, view));
  const outdated = present.filter((pod) => isOutdated(pod, set) && positionOf(pod, set) < partition);
  const why = updatesOnDelete(set)
    ? 'and under OnDelete Kubernetes replaces no pod. Add a Roll task after the last Apply, or delete the pods and resume'
    : `because partition ${partition} holds it back. End the plan with an Apply that sets the partition to 0`;
  return stillRun(outdated, set, why);
}

async function inDaemonSet(set: DaemonSet, view: View): Promise<Verdict | undefined> {
  const { desiredNumberScheduled = 0, updatedNumberScheduled = 0 } = set.status ?? {};
  const outdated = desiredNumberScheduled - updatedNumberScheduled;
  if (set.spec?.updateStrategy?.type !== 'OnDelete' || outdated <= 0) return undefined;
  // The counts lag behind the pods, and a node whose pod is being made again counts as not updated.
  const generation = set.metadata.annotations?.['deprecated.daemonset.template.generation'];
  const pods = (await podsOf(set, view)).filter(
    ({ metadata }) => metadata.labels?.['pod-template-generation'] !== generation,
  );
  const why =
    'and under OnDelete Kubernetes replaces no pod. Set updateStrategy.type to RollingUpdate, or delete the pods and resume';
  return stillRun(pods, set, why) ?? waiting(`${counted(outdated, 'pod')} not updated yet`);
}

/**
 * A ReplicaSet's pods carry no revision. Admission may alter pods, so only those created before the last
 * change are compared with the template.
 */
async function inReplicaSet(set: KubeObject, view: View): Promise<Verdict | undefined> {
  if (set.metadata.generation === 1) return undefined;
  const template = podTemplateOf(set);
  const changedAt = applierOf(set)?.time;
  const differs = (pod: Pod): boolean =>
    configHashOf(pod) !== configHashOf(template) ||
    (template?.spec?.containers ?? []).some((container) => {
      const running = pod.spec?.containers?.find(({ name }) => name === container.name);
      return ['image', 'command', 'args', 'env', 'envFrom', 'resources'].some((field) => {
        const wanted = childOf(container, field) as Json | undefined;
        return wanted !== undefined && changedPaths(wanted, childOf(running, field), '').length > 0;
      });
    });
  const pods = (await podsOf(set, view)).filter(
    (pod) => (!changedAt || (pod.metadata.creationTimestamp ?? '') <= changedAt) && differs(pod),
  );
  return stillRun(
    pods,
    set,
    `and a ${set.kind} replaces no pod. Use a Deployment, or delete the pods and resume`,
  );
}
