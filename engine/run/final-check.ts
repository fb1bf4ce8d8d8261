// The last half of the proof: all that the run applied is healthy at once, by the server's own word.
import type { View } from '../kube/view.ts';
import { AppliedObjects } from '../objects/applied-objects.ts';
import { assess } from '../objects/assess.ts';
import { currentOf, GONE, readByKind, reasonAbout, summarise } from '../objects/observe.ts';
import { ownedSelector } from '../objects/owner.ts';
import { retrying } from '../objects/retry.ts';
import { TOP_FRAME } from '../plan/frame.ts';
import { timestamp } from '../plan/pass.ts';
import { healthOptions } from '../tasks/await-health.ts';
import { isBudget } from '../tasks/budget-timing.ts';
import { TaskFailure } from '../tasks/task.ts';
import type { FinalCheckStatus } from '../values/kplan-objects.ts';
import { nameOf } from '../values/kube-object.ts';
import { scopeAt } from './run-host.ts';
import { report, type RunEnvironment, warn } from './task-context.ts';

/** Resolves when the check holds, and throws if it never can. The state machine keeps its deadline. */
export async function runFinalCheck(
  check: FinalCheckStatus,
  signal: AbortSignal,
  environment: RunEnvironment,
): Promise<void> {
  const { host, record } = environment;
  const cluster = environment.cluster.with({ signal });
  const applied = new AppliedObjects(record.status).all();
  applied.sort((a, b) => Number(isBudget(a.ref)) - Number(isBudget(b.ref)));
  const options = healthOptions({
    package: host.package,
    scope: scopeAt(host.scope, record.status, TOP_FRAME),
  });
  const show = (message: string): void => {
    if (!signal.aborted) report(check, message, environment);
  };

  const look = async (view: View): Promise<true | undefined> => {
    const seen = await readByKind(applied, view, ownedSelector(host.owner));
    const judged = await Promise.all(
      applied.map(async (written) => {
        const live = await currentOf(written, seen.get(written), cluster);
        return { ...written, verdict: live ? await assess(live, view, options) : GONE };
      }),
    );
    signal.throwIfAborted();
    const failed = judged.find(({ verdict }) => verdict.state === 'failed');
    if (failed) throw new TaskFailure(reasonAbout(failed.ref, failed.verdict));
    const waiting = judged.filter(({ verdict }) => verdict.state === 'waiting');
    const reason = summarise(waiting.map(({ ref, verdict }) => reasonAbout(ref, verdict)));
    if (reason === undefined) {
      for (const { ref, verdict } of judged)
        if (verdict.warning) warn(`${nameOf(ref)}: ${verdict.warning}`, environment);
      return true;
    }
    // An object gets as long to recover as its step gave it to become healthy.
    check.deadline = timestamp(
      Date.parse(check.startedAt ?? '') + Math.min(...waiting.map(({ timeout }) => timeout)),
    );
    show(reason);
    environment.wake();
    return undefined;
  };
  await retrying(() => cluster.until(look, { confirm: true }), { signals: [signal], report: show });
}
