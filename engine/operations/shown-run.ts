// Hides the arguments of a run that may be secret, before a caller's `onRun` sees it. It sends no request.
import type { PlanRun } from '../api/kplan-objects.ts';
import { Label, LAST_APPLIED } from '../api/labels.ts';
import { isValueFrom } from '../package/parameters/parameters.ts';

/** kplan has checked the arguments of these runs before it created them. */
const CHECKED = ['trigger', 'firing'];

/** Someone may have written a secret into a run with kubectl. A value is shown once an executor has accepted it as plain. */
export function shownRun(run: PlanRun): PlanRun {
  const { metadata, spec, status } = run;
  if (!spec.args || CHECKED.includes(metadata.labels?.[Label.cause] ?? '')) return run;
  const accepted = status?.inputs?.args ?? {};
  const doubtful = Object.entries(spec.args).filter(
    ([name, value]) => value !== null && !isValueFrom(value) && (accepted[name] ?? null) === null,
  );
  if (doubtful.length === 0) return run;
  const { [LAST_APPLIED]: _copy, ...annotations } = metadata.annotations ?? {};
  const args = { ...spec.args, ...Object.fromEntries(doubtful.map(([name]) => [name, '[redacted]'])) };
  return { ...run, metadata: { ...metadata, annotations }, spec: { ...spec, args } };
}
