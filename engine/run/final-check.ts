// The last half of the proof: all that the run applied is still live and is healthy at once, by the server's own word.
import type { FinalCheckStatus } from '../api/kplan-objects.ts';
import { keyOf, type KubeObject, nameOf } from '../api/kube-object.ts';
import { failed, healthy, type Verdict } from '../health/verdict.ts';
import { retrying } from '../kube/retry.ts';
import type { View } from '../kube/view.ts';
import { type Applied, AppliedObjects } from '../objects/applied-objects.ts';
import { assess, type AssessOptions } from '../objects/assess.ts';
import { currentOf, GONE, readByKind, reasonAbout, summarise } from '../objects/observe.ts';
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
import { trueScopeAt } from './run-host.ts';
import { report, type RunEnvironment, warn } from './task-context.ts';

/** An applied object as it is now; without `live` if it is gone. */
interface Found extends Applied {
  live?: KubeObject;
}

/** Each is caused by a change of configuration after the last. More than these, and it will not come to rest. */
const MOST_RESTARTS = 5;

/** Resolves when the check holds, and throws if it never can. The state machine keeps its deadline. */
export async function runFinalCheck(
  check: FinalCheckStatus,
  signal: AbortSignal,
  environment: RunEnvironment,
): Promise<void> {
  const { host, record } = environment;
  const cluster = environment.cluster.with({ signal });
  const applied = new AppliedObjects(record.status);
  const timeout = Math.max(0, ...(record.status.applied ?? []).map((group) => group.timeout));
  const context = { ...host, cluster, run: { applied, instance: host.instance, timeout } };
  const options = healthOptions({
    package: host.package,
    scope: trueScopeAt(host, record.status, TOP_FRAME),
  });
  const show = (message: string): void => {
    if (!signal.aborted) report(check, message, environment);
  };

  const look = async (view: View): Promise<'holds' | 'restarted' | TaskFailure | undefined> => {
    const found = await findAll(view, context);
    const interference = await firstInterference(found, context);
    if (interference) return new TaskFailure(interference);
    // Only what the server itself says may restart a pod.
    if (view === cluster && (await restartOnOldConfig(found, context))) return 'restarted';
    const judged = await Promise.all(
      found.map(async (each) => ({ ...each, verdict: await verdictOn(each, view, options) })),
    );
    signal.throwIfAborted();
    const broken = judged.find(({ verdict }) => verdict.state === 'failed');
    if (broken) return new TaskFailure(reasonAbout(broken.ref, broken.verdict));
    const waiting = judged.filter(({ verdict }) => verdict.state === 'waiting');
    const reason = summarise(waiting.map(({ ref, verdict }) => reasonAbout(ref, verdict)));
    if (reason === undefined) {
      for (const { ref, verdict } of judged)
        if (verdict.warning) warn(`${nameOf(ref)}: ${verdict.warning}`, environment);
      return 'holds';
    }
    // An object gets as long to recover as its step gave it to become healthy.
    check.deadline = timestamp(
      Date.parse(check.startedAt ?? '') + Math.min(...waiting.map((each) => each.timeout)),
    );
    show(reason);
    environment.wake();
    return undefined;
  };
  // Children come first, because their rollouts may change what this run's own pods use.
  await retrying(() => host.instance.rollOutChildConfigs({ cluster, signal, applied, report: show }), {
    signals: [signal],
    report: show,
  });
  for (let restarts = 0; restarts <= MOST_RESTARTS; restarts += 1) {
    const outcome = await retrying(() => cluster.until(look, { confirm: true }), {
      signals: [signal],
      report: show,
    });
    if (outcome instanceof TaskFailure) throw outcome;
    if (outcome === 'holds') return;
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

/** Whether there are pods to wait for now. It throws for a pod that nothing can restart. */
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
