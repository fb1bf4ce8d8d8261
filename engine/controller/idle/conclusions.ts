// Turns the findings about a rolled-out Instance's objects into events for its status.
import type { Drift, InstanceEvent } from '../../instance/events.ts';
import { isTransient } from '../../kube/errors.ts';
import { summarise } from '../../objects/observe.ts';
import type { Package } from '../../package/package.ts';
import { childTemplate } from '../../package/prediction/wanted.ts';
import { messageOf } from '../../util/errors.ts';
import type { Finding } from './inspect.ts';

/** An object that cannot be read is neither healthy nor unhealthy, so it leaves Ready as it is. */
export function healthEvents(findings: Partial<Finding>[]): InstanceEvent[] {
  // A PodDisruptionBudget only repeats the problem of its workload, so it comes last.
  const rank = ({ entry }: Partial<Finding>): number => Number(entry?.kind === 'PodDisruptionBudget');
  const ranked = findings.toSorted((a, b) => rank(a) - rank(b));
  const problem = summarise(ranked.flatMap(({ unhealthy }) => unhealthy ?? []));
  return problem || findings.every(({ error }) => !error) ? [{ type: 'HealthChecked', problem }] : [];
}

/** `ignored` says that the spec has `drift: ignore`. */
export function driftEvents(
  findings: Partial<Finding>[],
  { ignored }: { ignored: boolean },
): InstanceEvent[] {
  const checked = (drift: Drift): InstanceEvent[] => [{ type: 'DriftChecked', drift }];
  if (ignored) return checked({ is: 'ignored' });
  const message = summarise(findings.flatMap(({ drift }) => drift ?? []));
  if (message) return checked({ is: 'drifted', message });
  const errors = findings.flatMap(({ error }) => error ?? []);
  // A temporary error of the API server is not worth a write to every Instance.
  if (errors.some(isTransient)) return [];
  return checked(errors[0] ? { is: 'unobservable', message: messageOf(errors[0]) } : { is: 'inSync' });
}

/** Returns `update` if that plan applies all of these templates, and otherwise `deploy`. */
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
