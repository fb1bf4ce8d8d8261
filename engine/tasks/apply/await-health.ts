// This module waits until applied objects are healthy, and says which of them it waits for.
import { groupKind, isOlder, type KubeObject, nameOf, refOf } from '../../api/kube-object.ts';
import { ruleFor } from '../../health/rules/package-rule.ts';
import { combine, prefixed, type Trouble } from '../../health/trouble.ts';
import type { Verdict } from '../../health/verdict.ts';
import { writtenOf } from '../../objects/still-live/applied-objects.ts';
import { assess, type AssessOptions } from '../../objects/observing/assess.ts';
import { currentOf, GONE, reasonAbout } from '../../objects/observing/observe.ts';
import { type TaskContext, TaskFailure } from '../task.ts';
import type { Report } from '../tools.ts';
import { isBudget } from './budget-timing.ts';
import { replaceStuckPods } from './stuck-pods.ts';

export function healthOptions(context: Pick<TaskContext, 'package' | 'scope'>): AssessOptions {
  return { rules: { healthRules: context.package.operator.health ?? [], scope: context.scope } };
}

/** Waits until all of the objects, as the server returned them, are healthy at once. Returns their verdicts. */
export async function awaitHealthy(
  objects: KubeObject[],
  context: TaskContext,
  report: Report,
): Promise<Verdict[]> {
  const { cluster } = context;
  const options = healthOptions(context);
  const first = await Promise.all(
    objects.map((object) => assess(object, cluster, { ...options, explain: false })),
  );
  const verdicts = new Map(objects.map((object, index) => [object, first[index] ?? GONE]));
  if (first.some(({ state }) => state !== 'healthy')) {
    const replaced = new Set<string>();
    const watched = objects.filter((object) => mayChange(object, verdicts.get(object), context));
    await cluster.until(async (view) => {
      const judge = async (object: KubeObject): Promise<void> => {
        const seen = await view.get(refOf(object), context.run.instance.watchSelector);
        // A PersistentVolumeClaim has no generation, so only its resourceVersion shows that a watch is out of date.
        const live = await currentOf(
          writtenOf(object),
          seen && isOlder(seen, object) ? object : seen,
          cluster,
        );
        const verdict = live ? await assess(live, view, options) : GONE;
        verdicts.set(object, verdict);
        if (live && verdict.state === 'waiting') await replaceStuckPods(live, view, context, replaced);
      };
      await Promise.all(watched.map(judge));
      const trouble = reasonToWait(verdicts);
      if (!trouble) return true;
      report(trouble.reason, trouble.problem);
      return undefined;
    });
  }
  for (const [object, { warning }] of verdicts) if (warning) context.warn(`${nameOf(object)}: ${warning}`);
  return [...verdicts.values()];
}

/** An object that only has to exist needs no watch. The final check notices if it is deleted. */
function mayChange(object: KubeObject, verdict: Verdict | undefined, context: TaskContext): boolean {
  if (verdict?.existsOnly) return false;
  if (ruleFor(object, context.package.operator.health ?? [])) return true;
  return !(groupKind(object) === 'Service' && verdict?.state === 'healthy');
}

function reasonToWait(verdicts: Map<KubeObject, Verdict>): Trouble | undefined {
  const failed = [...verdicts].find(([, { state }]) => state === 'failed');
  if (failed) throw new TaskFailure(reasonAbout(...failed));
  const waiting = [...verdicts].filter(([, { state }]) => state === 'waiting');
  // A PodDisruptionBudget only repeats its workload's problem, so it is listed last.
  waiting.sort(([a], [b]) => Number(isBudget(a)) - Number(isBudget(b)));
  return combine(waiting.map(([object, verdict]) => prefixed(`${nameOf(object)}: `, verdict)));
}
