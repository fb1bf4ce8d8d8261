// Turns the findings about a rolled-out Instance's objects into events for its status.
import type { Drift, InstanceEvent } from '../../instance/events.ts';
import { isTransient } from '../../kube/errors.ts';
import { summarise } from '../../objects/observing/observe.ts';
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

/** `ignored` says that the spec has `drift: ignore`. `heldBack` says why the drift is not repaired now. */
export function driftEvents(
  findings: Partial<Finding>[],
  { ignored, heldBack }: { ignored: boolean; heldBack?: string },
): InstanceEvent[] {
  const checked = (drift: Drift): InstanceEvent[] => [{ type: 'DriftChecked', drift }];
  if (ignored) return checked({ is: 'ignored' });
  const message = summarise(findings.flatMap(({ drift }) => drift ?? []));
  const why = heldBack ? `; repair is held back because ${heldBack}` : '';
  if (message) return checked({ is: 'drifted', message: message + why });
  const errors = findings.flatMap(({ error }) => error ?? []);
  // A temporary error of the API server is not worth a write to every Instance.
  if (errors.some(isTransient)) return [];
  return checked(errors[0] ? { is: 'unobservable', message: messageOf(errors[0]) } : { is: 'inSync' });
}
