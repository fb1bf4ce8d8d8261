// Reads from an Instance and its runs how far a fleet's work on it has come. A fleet stores nothing of its own.
import { hasNewSpec, type Instance, type PlanRun } from '../api/kplan-objects.ts';
import { conditionOf } from '../instance/conditions.ts';
import { hasStarted, newestFirst } from '../instance/run-queue.ts';
import { isRolledOut } from '../instance/state.ts';
import { sameValues } from '../instance/transition.ts';
import type { Change } from '../operations/changes/change.ts';
import { omitting, sameJson } from '../util/json.ts';

/** Whether the spec has the version and the parameters that the change asks for. Secret values are not compared. */
export function asksForChange({ spec }: Instance, { instance, secrets }: Change): boolean {
  const isSecret = (name: string): boolean => Object.hasOwn(secrets, name);
  return sameJson(
    [spec.operatorVersion, omitting(spec.parameters, isSecret)],
    [instance.spec.operatorVersion, omitting(instance.spec.parameters, isSecret)],
  );
}

export function isSpecRolledOut(instance: Instance): boolean {
  return !hasNewSpec(instance) && isRolledOut(instance.status ?? {});
}

/** Whether the change has nothing to write and nothing to run. */
export function isInPlace({ before, instance, secrets, plans, resolved }: Change): boolean {
  if (!before || !resolved || plans.length > 0 || Object.keys(secrets).length > 0) return false;
  return sameJson(before.spec, instance.spec) && isSpecRolledOut(before);
}

/** Why the Instance is not Ready. An earlier failure of `check` does not count, since that plan runs again. */
export function reasonNotReady({ status }: Instance, check: string | undefined): string | undefined {
  const ready = conditionOf(status, 'Ready');
  const isOnlyOurCheck = Object.keys(status?.failedChecks ?? {}).every((plan) => plan === check);
  return ready?.status === 'True' || (ready?.reason === 'CheckFailed' && isOnlyOurCheck)
    ? undefined
    : (ready?.message ?? 'it has no Ready condition');
}

/** The runs of this plan that saw what is rolled out now, newest first. */
export function runsOnCurrentRollout(instance: Instance, runs: PlanRun[], plan: string): PlanRun[] {
  return newestFirst(runs).filter(
    ({ spec, status }) =>
      spec.plan === plan &&
      status?.inputs?.generation === instance.metadata.generation &&
      sameValues(status?.inputs?.values, instance.status?.previous),
  );
}

/** With `after`, the check must also have begun after that run ended. */
export function hasPassedCheck(instance: Instance, runs: PlanRun[], plan: string, after?: PlanRun): boolean {
  const [latest] = runsOnCurrentRollout(instance, runs, plan);
  const { state, startedAt = '' } = latest?.status ?? {};
  return state === 'COMPLETE' && startedAt >= (after?.status?.finishedAt ?? '');
}

/** The latest run of the plan with these arguments, if it began at `since` or later and is COMPLETE. */
export function completedSince(runs: PlanRun[], since: Date | undefined): PlanRun | undefined {
  const latest = newestFirst(runs).find(hasStarted);
  const { state, startedAt = '' } = latest?.status ?? {};
  return since && state === 'COMPLETE' && Date.parse(startedAt) >= since.getTime() ? latest : undefined;
}

/**
 * Whether a rollback would undo this change and no other. `named` are the parameters that the request changes.
 * An unfinished rollout goes back to the last finished one, which also drops any earlier change that had not finished.
 * A finished one goes back to the one before it, and that may be an unrelated change, if this one called for no plan.
 */
export function rollbackUndoesOnly(instance: Instance, change: Change, named: string[]): boolean {
  const { spec, status } = instance;
  const goal = isSpecRolledOut(instance) ? status?.replaced : status?.previous;
  // With no complete rollout at all, the rollback itself says that there is nothing to go back to.
  if (!goal) return !status?.previous;
  if (goal.operatorVersion !== spec.operatorVersion && !change.isPackageGiven) return false;
  const declared = change.package.parameters.map(({ name }) => name);
  const dropped = Object.keys(goal.given ?? {}).filter((name) => !declared.includes(name));
  const isTouched = (name: string): boolean => named.includes(name) || dropped.includes(name);
  return sameJson(omitting(goal.given, isTouched), omitting(spec.parameters, isTouched));
}
