// The check before a run is COMPLETE: the API server must confirm that every object that the run applied still
// exists as it was applied, and that all of them are healthy at the same time.
import type { FinalCheckStatus, Problem } from '../api/kplan-objects.ts';
import { keyOf, type KubeObject, nameOf } from '../api/kube-object.ts';
import { combine, prefixed } from '../health/trouble.ts';
import { failed, healthy, type Verdict } from '../health/verdict.ts';
import { retrying } from '../kube/retry.ts';
import type { View } from '../kube/view.ts';
import { type Applied, AppliedObjects } from '../objects/still-live/applied-objects.ts';
import { assess, type AssessOptions } from '../objects/observing/assess.ts';
import { currentOf, GONE, readByKind, reasonAbout } from '../objects/observing/observe.ts';
import { ownedSelector } from '../objects/owner.ts';
import { interferenceWith } from '../objects/still-live/expected.ts';
import { judgeOutdatedPods } from '../objects/still-live/outdated-pods.ts';
import { TOP_FRAME } from '../plan/frame.ts';
import { timestamp } from '../plan/pass.ts';
import { healthOptions } from '../tasks/apply/await-health.ts';
import { isBudget } from '../tasks/apply/budget-timing.ts';
import {
  appliesConfig,
  type Known,
  oldConfigIn,
  ownWorkloads,
  refreshConfigHash,
  type RefreshContext,
  runsPods,
} from '../tasks/apply/refresh-config.ts';
import { TaskFailure } from '../tasks/task.ts';
import { clearProblem } from './problems.ts';
import type { RunContext } from './run-context.ts';

/** An applied object as it is now. `live` is missing if the object is gone. */
interface Found extends Applied {
  live?: KubeObject;
}

/** If the configuration changes again after each of this many restarts, it will never stop changing. */
const MOST_RESTARTS = 5;

/** Resolves when the check passes, and throws if it never can. The state machine enforces its deadline. */
export async function runFinalCheck(
  run: RunContext,
  check: FinalCheckStatus,
  signal: AbortSignal,
): Promise<void> {
  const { status, instance, owner } = run;
  const cluster = run.cluster.with({ signal });
  const applied = new AppliedObjects(status);
  const timeout = Math.max(0, ...(status.applied ?? []).map((group) => group.timeout));
  const context = { cluster, owner, package: run.package, run: { applied, instance, timeout } };
  const options = healthOptions({ package: run.package, scope: run.scopeAt(TOP_FRAME) });
  const show = (message: string, problem?: Problem): void => {
    if (!signal.aborted) run.report(check, message, problem);
  };

  const look = async (view: View): Promise<'passed' | 'restarted' | TaskFailure | undefined> => {
    const found = await findAll(view, context);
    const interference = await firstInterference(found, context);
    if (interference) return new TaskFailure(interference);
    // A watch may be out of date, so only a direct read may cause a restart.
    if (view === cluster && (await restartOnOldConfig(found, context))) return 'restarted';
    const judged = await Promise.all(
      found.map(async (each) => ({ ...each, verdict: await verdictOn(each, view, options) })),
    );
    signal.throwIfAborted();
    const broken = judged.find(({ verdict }) => verdict.state === 'failed');
    if (broken) return new TaskFailure(reasonAbout(broken.ref, broken.verdict));
    const waiting = judged.filter(({ verdict }) => verdict.state === 'waiting');
    const trouble = combine(waiting.map(({ ref, verdict }) => prefixed(`${nameOf(ref)}: `, verdict)));
    if (!trouble) {
      clearProblem(check);
      for (const { ref, verdict } of judged)
        if (verdict.warning) run.warn(`${nameOf(ref)}: ${verdict.warning}`);
      return 'passed';
    }
    // An object gets as long to recover as its step gave it to become healthy.
    check.deadline = timestamp(
      Date.parse(check.startedAt ?? '') + Math.min(...waiting.map((each) => each.timeout)),
    );
    show(trouble.reason, trouble.problem);
    run.wake();
    return undefined;
  };
  // Children come first, because their rollouts may change what this run's own pods use.
  await retrying(() => instance.rollOutChildConfigs({ cluster, signal, applied, report: show }), {
    signals: [signal],
    report: show,
  });
  for (let restarts = 0; restarts <= MOST_RESTARTS; restarts += 1) {
    const outcome = await retrying(() => cluster.until(look, { confirm: true }), {
      signals: [signal],
      report: show,
    });
    if (outcome instanceof TaskFailure) throw outcome;
    if (outcome === 'passed')
      return retrying(() => instance.state.labelPods(cluster), { signals: [signal], report: show });
  }
  throw new TaskFailure(
    'a ConfigMap or Secret changes each time that its pods have restarted. List it in kplan.dev/hash-ignore',
  );
}

async function findAll(view: View, { cluster, owner, run }: RefreshContext): Promise<Found[]> {
  const all = run.applied.all().sort((a, b) => Number(isBudget(a.ref)) - Number(isBudget(b.ref)));
  const seen = await readByKind(all, view, ownedSelector(owner));
  return Promise.all(
    all.map(async (each) => ({ ...each, live: await currentOf(each, seen.get(each), cluster) })),
  );
}

async function firstInterference(
  found: Found[],
  { cluster, run }: RefreshContext,
): Promise<string | undefined> {
  const reasons = await Promise.all(
    found.map(async (each) => {
      const { live, ref } = each;
      const reason = live
        ? await interferenceWith(live, each, cluster, () => run.instance.secretSalt())
        : GONE.reason;
      return reason && reasonAbout(ref, failed(reason));
    }),
  );
  return reasons.find(Boolean);
}

/** Restarts the workloads that have an old configuration, and returns whether there were any. Throws if one cannot be restarted. */
async function restartOnOldConfig(found: Found[], context: RefreshContext): Promise<boolean> {
  const { applied, instance } = context.run;
  const known: Known = new Map(found.map(({ ref, live }) => [keyOf(ref), live]));
  const own = found.flatMap(({ ref, live, scaledOnly }) =>
    live && runsPods(ref) && !scaledOnly ? [live] : [],
  );
  const others = appliesConfig(applied)
    ? await ownWorkloads(context, async (entry) => !applied.has(entry) && !(await instance.isUnwanted(entry)))
    : [];
  let restarted = false;
  for (const workload of [...own, ...others]) {
    const reason = await oldConfigIn(workload, context, known);
    if (reason) throw new TaskFailure(reasonAbout(workload, failed(reason)));
    if (await refreshConfigHash(workload, context, known)) restarted = true;
  }
  return restarted;
}

async function verdictOn({ live, scaledOnly }: Found, view: View, options: AssessOptions): Promise<Verdict> {
  if (!live) return GONE;
  if (scaledOnly) return healthy('has the size that the run gave it');
  const verdict = await assess(live, view, options);
  if (verdict.state === 'failed') return verdict;
  const outdated = await judgeOutdatedPods(live, view);
  return outdated && (outdated.state === 'failed' || verdict.state === 'healthy') ? outdated : verdict;
}
