import { groupKind, type KubeObject, type ObjectRef } from '../values/kube-object.ts';
import { judgeApiService } from './api-service.ts';
import { judgeDefinition } from './custom-resource-definition.ts';
import { judgeDaemonSet } from './daemon-set.ts';
import { describeDeletion } from './deletion.ts';
import { judgeDeployment } from './deployment.ts';
import type { Evidence } from './evidence.ts';
import { judgeJob } from './job.ts';
import { judgeNamespace } from './namespace.ts';
import { judgeByConvention } from './other-kinds.ts';
import { judgeByRule, ruleFor, type PackageRules } from './package-rule.ts';
import { judgeClaim } from './persistent-volume-claim.ts';
import { judgeBudget } from './pod-disruption-budget.ts';
import { judgePod } from './pod.ts';
import { judgeReplicaSet } from './replica-set.ts';
import { judgeService } from './service.ts';
import { judgeStatefulSet } from './stateful-set.ts';
import { waiting, type Verdict } from './verdict.ts';

/** The key in the table vouches for the type of the object. */
type Rule = (object: never, evidence: Evidence) => Verdict;

const BUILT_IN = new Map<string, Rule>([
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

export interface JudgeOptions {
  rules?: PackageRules;
  /** The kind has a status subresource, so an object without a status has not been looked at yet. */
  needsStatus?: boolean;
}

export function hasBuiltInRule(kind: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return BUILT_IN.has(groupKind(kind));
}

export function judge(object: KubeObject, evidence: Evidence = {}, options: JudgeOptions = {}): Verdict {
  const verdict = judgeLiving(object, evidence, options);
  const leaving = object.metadata.deletionTimestamp && verdict.state !== 'failed';
  return leaving ? waiting(describeDeletion(object)) : verdict;
}

// A package's rule adds to a built-in one and cannot replace it, or a failed Job could pass for proof.
function judgeLiving(object: KubeObject, evidence: Evidence, { rules, needsStatus }: JudgeOptions): Verdict {
  const builtIn = BUILT_IN.get(groupKind(object))?.(object as never, evidence);
  const rule = rules && ruleFor(object, rules.healthRules);
  if (!rule) return builtIn ?? judgeByConvention(object, needsStatus ?? false);
  if (builtIn?.state === 'failed') return builtIn;
  const own = judgeByRule(object, rule, rules.scope);
  return builtIn && own.state !== 'failed' && (builtIn.state === 'waiting' || own.state === 'healthy')
    ? builtIn
    : own;
}
