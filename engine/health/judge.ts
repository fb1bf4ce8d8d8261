// Judges any object: by the package's rule, or else by a built-in rule, or else by convention.
import type { HealthRule } from '../../schemas/generated/operator.ts';
import { groupKind, type KubeObject, type ObjectRef } from '../api/kube-object.ts';
import { builtInRuleFor } from '../package/health-rules/built-in-rules.ts';
import { judgeByBuiltInRule } from './rules/built-in-rule.ts';
import type { Pod } from './built-in-kinds.ts';
import { judgeByConvention } from './convention/convention.ts';
import { describeDeletion } from './deletion.ts';
import type { Evidence } from './evidence.ts';
import { waitForFreshStatus } from './status/freshness.ts';
import { judgeApiService } from './kinds/api-service.ts';
import { judgeDefinition } from './kinds/custom-resource-definition.ts';
import { judgeDaemonSet } from './kinds/daemon-set.ts';
import { judgeDeployment } from './kinds/deployment.ts';
import { judgeJob } from './kinds/job.ts';
import { judgeNamespace } from './kinds/namespace.ts';
import { judgeClaim } from './kinds/persistent-volume-claim.ts';
import { judgePod } from './kinds/pod.ts';
import { judgeBudget } from './kinds/pod-disruption-budget.ts';
import { judgeReplicaSet } from './kinds/replica-set.ts';
import { judgeService } from './kinds/service.ts';
import { judgeStatefulSet } from './kinds/stateful-set.ts';
import { hasUnprobedPods, waitForNewContainers } from './pods/new-containers.ts';
import { judgeByRule, ruleFor, type PackageRules } from './rules/package-rule.ts';
import { EXISTS, waiting, type Verdict } from './verdict.ts';

/** A rule for one kind. Its key in the table guarantees the type of the object. */
type Rule = (object: never, evidence: Evidence) => Verdict;

/** The kinds whose verdict needs more than CEL over the object: its pods, its Events or its class. */
const CORE_KINDS = new Map<string, Rule>([
  ['APIService.apiregistration.k8s.io', judgeApiService],
  ['CustomResourceDefinition.apiextensions.k8s.io', judgeDefinition],
  ['DaemonSet.apps', judgeDaemonSet],
  ['Deployment.apps', judgeDeployment],
  ['Job.batch', judgeJob],
  ['Namespace', judgeNamespace],
  ['PersistentVolumeClaim', judgeClaim],
  ['Pod', judgePod],
  ['PodDisruptionBudget.policy', judgeBudget],
  ['ReplicaSet.apps', judgeReplicaSet],
  ['Service', judgeService],
  ['StatefulSet.apps', judgeStatefulSet],
]);

/** The rules and facts that `judge` cannot get from the object. */
export interface JudgeOptions {
  rules?: PackageRules;
  /**
   * The package's rules that only a run can evaluate. Such objects passed them in the run, and now only must
   * show no problem.
   */
  rulesOfRuns?: readonly HealthRule[];
  /** False if the kind has no status subresource, so that an object without a status only has to exist. */
  needsStatus?: boolean;
}

export function isCoreKind(kind: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return CORE_KINDS.has(groupKind(kind));
}

export function hasBuiltInRule(kind: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return isCoreKind(kind) || builtInRuleFor(kind) !== undefined;
}

export function judge(object: KubeObject, evidence: Evidence = {}, options: JudgeOptions = {}): Verdict {
  const verdict = judgeLiving(object, evidence, options);
  const leaving = object.metadata.deletionTimestamp && verdict.state !== 'failed';
  return leaving ? waiting(describeDeletion(object)) : verdict;
}

// A package's rule adds to a core kind's rule and cannot replace it. Otherwise a failed Job could count as a
// success.
function judgeLiving(object: KubeObject, evidence: Evidence, options: JudgeOptions): Verdict {
  const { rules } = options;
  const core = judgeCoreKind(object, evidence);
  const rule = rules && ruleFor(object, rules.healthRules);
  if (!rule) return core ?? judgeOtherKind(object, evidence, options);
  if (core?.state === 'failed') return core;
  const own = judgeByRule(object, rule, rules.scope, evidence.now);
  return core && own.state !== 'failed' && (core.state === 'waiting' || own.state === 'healthy') ? core : own;
}

function judgeCoreKind(object: KubeObject, evidence: Evidence): Verdict | undefined {
  const kind = groupKind(object);
  const verdict = CORE_KINDS.get(kind)?.(object as never, evidence);
  if (verdict?.state !== 'healthy') return verdict;
  const pods = kind === 'Pod' ? [object as Pod] : hasUnprobedPods(object) ? (evidence.pods ?? []) : [];
  return waitForNewContainers(pods, evidence) ?? verdict;
}

function judgeOtherKind(object: KubeObject, { now }: Evidence, options: JudgeOptions): Verdict {
  if (ruleFor(object, options.rulesOfRuns ?? [])) {
    const verdict = judgeByConvention(object, false);
    return verdict.unproven ? EXISTS : verdict;
  }
  const rule = builtInRuleFor(object);
  if (rule) return judgeByBuiltInRule(object, rule, now);
  const verdict = judgeByConvention(object, options.needsStatus ?? true);
  return verdict.state === 'waiting' ? verdict : (waitForFreshStatus(object, now) ?? verdict);
}
