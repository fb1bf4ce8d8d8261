// What the findings about a rolled-out Instance mean for its status. Pure.
import type { InstanceStatus } from '../../api/kplan-objects.ts';
import { conditionOf, rolloutReadiness, setCondition, setReadiness } from '../../instance/conditions.ts';
import { summarise } from '../../objects/observe.ts';
import type { Package } from '../../package/package.ts';
import { childTemplate } from '../../package/prediction/wanted.ts';
import { messageOf } from '../../util/errors.ts';
import type { Finding } from './inspect.ts';

type Trouble = Omit<Finding, 'entry'>;

/** An object that cannot be seen is neither healthy nor ill, so it leaves Ready as it is. */
export function describeHealth(status: InstanceStatus, findings: Trouble[], now: number): void {
  // A budget only echoes the trouble of its workload.
  const isBudget = (reason: string): number => Number(reason.startsWith('PodDisruptionBudget '));
  const reasons = findings
    .flatMap(({ unhealthy }) => unhealthy ?? [])
    .sort((a, b) => isBudget(a) - isBudget(b));
  const message = summarise(reasons);
  if (message) setReadiness(status, { state: 'progressing', reason: 'Unhealthy', message }, now);
  else if (findings.every(({ error }) => !error)) setReadiness(status, rolloutReadiness(status), now);
}

/** The condition appears with the first drift, so that a fleet without any costs no writes. */
export function describeDrift(status: InstanceStatus, findings: Trouble[], now: number): void {
  const drift = summarise(findings.flatMap((finding) => finding.drift ?? []));
  const error = findings.find((finding) => finding.error)?.error;
  const set = (holds: 'True' | 'False' | 'Unknown', reason: string, message: string): void =>
    setCondition(status, 'Drifted', { status: holds, reason, message }, now);
  if (drift) set('True', 'ChangedByOthers', drift);
  else if (error) set('Unknown', 'Unobservable', messageOf(error));
  else if (conditionOf(status, 'Drifted')) set('False', 'InSync', 'its objects are as they were applied');
}

/** `update` if it applies all of these templates, else `deploy`. */
export function repairPlan({ operator }: Package, templates: string[]): string {
  const steps = operator.plans.update?.phases.flatMap((phase) => phase.steps) ?? [];
  const used = new Set(steps.flatMap((step) => step.tasks));
  const applied = operator.tasks.flatMap((task) => {
    if (!used.has(task.name)) return [];
    if (task.kind === 'Operator') return childTemplate(task.name);
    return task.kind === 'Apply' ? task.spec.resources : [];
  });
  return templates.every((template) => applied.includes(template)) ? 'update' : 'deploy';
}
