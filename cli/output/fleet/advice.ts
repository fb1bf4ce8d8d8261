// Chooses the next commands for the Instances of a fleet that have failed, are stuck, or wait for approval.
import { adviceForRun, approve, openApprovals } from '../../../engine/api/explain/advice.ts';
import type { PlanRun } from '../../../engine/api/kplan-objects.ts';
import type { FleetItem } from '../../../engine/index.ts';
import type { Line } from '../line.ts';
import { adviceLines, suggestion } from '../suggestion.ts';
import { placeOf } from './report.ts';

const MOST_ADVISED = 3;

/** Remembers the runs that have not completed, because the advice depends on their causes. */
export class FleetAdvice {
  private readonly runs = new Map<string, PlanRun>();
  private readonly announced = new Set<string>();

  /** Returns the lines to show at once, which it does when the run has begun to wait for an approval. */
  saw(run: PlanRun): Line[] {
    const { namespace, name } = run.metadata;
    const key = `${namespace}/${name}`;
    if (run.status?.state === 'COMPLETE') this.runs.delete(key);
    else this.runs.set(key, run);
    const approvals = openApprovals(run).join();
    if (!approvals || this.announced.has(`${key}/${approvals}`)) return [];
    this.announced.add(`${key}/${approvals}`);
    const text = `${placeOf({ namespace, instance: run.spec.instance })} waits for approval. To continue`;
    return adviceLines([{ ...approve(run), text }]);
  }

  /** The advice for the first few Instances that did not pass. */
  linesFor(items: readonly FleetItem[]): Line[] {
    const troubled = (['failed', 'unfinished'] as const).flatMap((wanted) =>
      items.filter(({ state, step }) => state === wanted && step),
    );
    return troubled.slice(0, MOST_ADVISED).flatMap((item) => this.linesForOne(item));
  }

  private linesForOne({ namespace, instance, state, run: name, rollback }: FleetItem): Line[] {
    const line = (text: string, words: string): Line => [
      `${text}: ${suggestion(words, instance, namespace)}`,
    ];
    const run = this.runs.get(`${namespace}/${name}`);
    // The fleet's command continues an unfinished run, as an executor would.
    const advice = run && adviceLines(adviceForRun(run, { hasExecutor: state === 'unfinished' }));
    if (state === 'unfinished') return advice ?? [];
    // A run's advice is to resume it or to roll back. Both are wrong once a rollback has been made or ruled out.
    if (advice && !rollback) return advice;
    const why = line(`To see why ${instance} failed`, name ? `plan status --run ${name}` : 'doctor');
    const isRollbackLeft = rollback?.state === 'unfinished' || rollback?.state === 'failed';
    return isRollbackLeft ? [why, line('To continue its rollback', 'plan resume')] : [why];
  }
}
