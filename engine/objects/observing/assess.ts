// Judges a live object's health: it reads the related objects that the rules in health/ need, and calls those rules.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import type { Pod, StorageClass, VolumeClaim } from '../../health/built-in-kinds.ts';
import { describeDeletion } from '../../health/deletion.ts';
import { byName, claimNamesOf, type Evidence } from '../../health/evidence.ts';
import { isObserved } from '../../health/status/generation.ts';
import { hasBuiltInRule, judge, type JudgeOptions } from '../../health/judge.ts';
import { isGrowing } from '../../health/kinds/claim-growth.ts';
import { isOverdue } from '../../health/kinds/deployment.ts';
import { countsNoPods, type Budget } from '../../health/kinds/pod-disruption-budget.ts';
import { hasUnprobedPods } from '../../health/pods/new-containers.ts';
import { hasEnded } from '../../health/pods/pod-trouble.ts';
import { because, type Verdict } from '../../health/verdict.ts';
import type { View } from '../../kube/view.ts';
import { eventsOf, hasPods, ifReadable, podsOf, replicaSetsOf, withCauses } from './gather-evidence.ts';

/** The options of `assess`. */
export interface AssessOptions extends JudgeOptions {
  /** If false, only what decides the state is read, and the reason does not name the cause. */
  explain?: boolean;
}

/** Judges an object, and reads only as many related objects as the verdict and its reason need. */
export async function assess(object: KubeObject, view: View, options: AssessOptions = {}): Promise<Verdict> {
  const needsStatus =
    hasBuiltInRule(object) || (await view.resource(object.apiVersion, object.kind)).hasStatus;
  const verdict = await judgeWithEvidence(object, view, { needsStatus, ...options });
  if (verdict.recheckIn !== undefined) view.expireIn?.(verdict.recheckIn);
  return verdict;
}

async function judgeWithEvidence(object: KubeObject, view: View, options: AssessOptions): Promise<Verdict> {
  const [verdict, evidence] = await decide(object, view, options);
  if (verdict.state === 'healthy' || options.explain === false) return verdict;
  if (object.metadata.deletionTimestamp && verdict.state === 'waiting') {
    return { ...verdict, reason: await explainDeletion(object, view) };
  }
  const kind = groupKind(object);
  if (kind === 'Service' || kind === 'Pod') {
    const causes = await withCauses(object, kind === 'Pod' ? [object as Pod] : [], view);
    return judge(object, { ...evidence, ...causes }, options);
  }
  if (!hasPods(object) || (kind !== 'Job.batch' && !isObserved(object))) return verdict;
  const pods = evidence.pods ?? (await ifReadable(podsOf(object, view))) ?? [];
  const over = verdict.state === 'failed' && kind === 'Job.batch';
  return judge(object, over ? { pods } : { ...evidence, ...(await withCauses(object, pods, view)) }, options);
}

async function decide(object: KubeObject, view: View, options: AssessOptions): Promise<[Verdict, Evidence]> {
  const evidence = { ...(await decidingEvidence(object, view)), now: view.now() };
  const verdict = judge(object, evidence, options);
  const countsMayMislead = !evidence.pods && hasPods(object) && hasUnprobedPods(object);
  if (verdict.state !== 'healthy' || !countsMayMislead) return [verdict, evidence];
  evidence.pods = await ifReadable(podsOf(object, view));
  return [judge(object, evidence, options), evidence];
}

async function decidingEvidence(object: KubeObject, view: View): Promise<Evidence> {
  if (object.metadata.deletionTimestamp) return {};
  const kind = groupKind(object);
  if (kind === 'PersistentVolumeClaim') return claimEvidence(object as VolumeClaim, view);
  if (kind === 'Deployment.apps' && isOverdue(object)) {
    return { replicaSets: await ifReadable(replicaSetsOf(object, view)) };
  }
  const podsDecide =
    kind === 'StatefulSet.apps' || (kind === 'PodDisruptionBudget.policy' && countsNoPods(object as Budget));
  return podsDecide && isObserved(object) ? { pods: await podsOf(object, view) } : {};
}

async function claimEvidence(claim: VolumeClaim, view: View): Promise<Evidence> {
  if (claim.status?.phase === 'Bound') {
    if (!isGrowing(claim)) return {};
    const [pods, events] = await Promise.all([ifReadable(podsBeside(claim, view)), eventsOf(claim, view)]);
    return { pods, events };
  }
  const [storageClass, events] = await Promise.all([storageClassOf(claim, view), eventsOf(claim, view)]);
  return { storageClass, events };
}

function podsBeside({ metadata }: KubeObject, view: View): Promise<Pod[]> {
  return view.list<Pod>({ apiVersion: 'v1', kind: 'Pod', namespace: metadata.namespace });
}

/** Undefined if the claim has no class, the class does not exist, or we may not read it. */
async function storageClassOf(claim: VolumeClaim, view: View): Promise<StorageClass | undefined> {
  const name = claim.spec?.storageClassName;
  if (!name) return undefined;
  return ifReadable(view.get<StorageClass>({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', name }));
}

/** Says what blocks an object's deletion: its finalizers, and the pods that it waits for. */
export async function explainDeletion(object: KubeObject, view: View): Promise<string> {
  return because(describeDeletion(object), await ifReadable(holdingPod(object, view)));
}

async function holdingPod(object: KubeObject, view: View): Promise<string | undefined> {
  if (groupKind(object) === 'PersistentVolumeClaim') {
    const pods = await podsBeside(object, view);
    const users = pods.filter((pod) => !hasEnded(pod) && claimNamesOf(pod).includes(object.metadata.name));
    const [user] = users.sort(byName);
    return user && `Pod ${user.metadata.name} still uses it`;
  }
  if (!hasPods(object) || object.kind === 'PodDisruptionBudget') return undefined;
  const pods = (await podsOf(object, view)).sort(byName);
  const pod = pods.find(({ metadata }) => metadata.finalizers?.length) ?? pods[0];
  if (!pod) return undefined;
  return `Pod ${pod.metadata.name} is ${pod.metadata.deletionTimestamp ? describeDeletion(pod) : 'still there'}`;
}
