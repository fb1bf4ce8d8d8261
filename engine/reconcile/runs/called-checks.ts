// Finds the results of the check plans that a run has called. Each counts for Ready as a run of that plan does.
import type { PlanRun } from '../../api/kplan-objects.ts';
import { callsOf, stepsIn } from '../../api/run-steps.ts';
import { compareText } from '../../util/compare.ts';

/** Returns the last result of each called plan: why it failed, or null if it passed. A cancelled call has none. */
export function resultsOfCalls({ metadata, status }: PlanRun): [plan: string, failure: string | null][] {
  const calls = (status ? stepsIn(status) : []).flatMap(([path, step]) =>
    callsOf(path, step).map(([, call]) => call),
  );
  return calls
    .filter(({ state }) => state === 'COMPLETE' || state === 'FAILED')
    .sort((a, b) => compareText(a.finishedAt ?? '', b.finishedAt ?? ''))
    .map(({ plan, state, message }) => [
      plan,
      state === 'FAILED' ? `plan ${plan} failed (run ${metadata.name}): ${message}` : null,
    ]);
}
