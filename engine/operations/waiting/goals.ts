// Defines what each command waits for, and which runs it may execute on the way. Pure.
import { needsSuccessor } from '../../api/interruption.ts';
import { hasNewSpec, type Instance, isFinished, type PlanRun } from '../../api/kplan-objects.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { owedRunName, successorName } from '../../instance/run-queue.ts';
import { isForced } from '../../instance/uninstall-flags.ts';
import { deletedRunMessage } from '../../reconcile/runs/deleted-run.ts';
import type { Ending } from '../outcome.ts';

/** What a command waits for. In each method, `runs` are the runs that have concerned the command so far. */
export interface Goal {
  /** Whether queued runs matter to it. */
  queue: boolean;
  /** A run that an executor has created for the command, which may not have seen it yet. */
  successor?: string;
  mayRun(run: { name: string; lifecycle: boolean }, runs: PlanRun[]): boolean;
  /** Whether the run is shown to the user and returned in the outcome. */
  concerns(run: PlanRun, instance: Instance | undefined): boolean;
  /** How the command ends, or undefined if it has to wait longer. */
  reached(instance: Instance | undefined, runs: PlanRun[]): Ending | undefined;
  /** The goal to wait for after this one is complete. */
  next?(runs: PlanRun[]): Goal | undefined;
}

const DELETED: Ending = { state: 'failed', message: 'the Instance was deleted' };

function suspension({ spec, status, metadata }: Instance): Ending | undefined {
  if (!spec.suspend || status?.activeRun) return undefined;
  return {
    state: 'unfinished',
    message: `Instance ${metadata.name} is suspended (spec.suspend), so no run begins`,
  };
}

/** A failure that is being tried again is not the outcome. */
function failureOf({ status }: Instance, retried: string | undefined): Ending | undefined {
  if (!status?.failedRun || status.failedRun === retried) return undefined;
  return { state: 'failed', message: conditionOf(status, 'Ready')?.message, failedRun: status.failedRun };
}

/** Names the spec whose rollout a command waits for. */
export interface RolloutGoal {
  generation: number;
  /** The command wrote that generation, so even runs that have already finished are its own. */
  isNew: boolean;
  /** A failed run that the command is retrying. */
  retried?: string;
  /** A run that had failed before the command began. It is not shown as one of the command's runs. */
  failedEarlier?: string;
}

/** Waits until all plans that the spec calls for are complete. */
export function rolloutGoal({ generation, isNew, retried, failedEarlier }: RolloutGoal): Goal {
  const isOurs = ({ status }: PlanRun): boolean => (status?.inputs?.generation ?? 0) >= generation;
  const superseded = (runs: PlanRun[]): boolean =>
    runs.some(
      (run) => isOurs(run) && isFinished(run.status?.state) && run.status?.stop?.reason === 'Superseded',
    );
  return {
    queue: false,
    mayRun: ({ lifecycle }, runs) => lifecycle && !superseded(runs),
    concerns(run, instance) {
      const { name } = run.metadata;
      const { lifecycle } = run.status?.inputs ?? {};
      const isCurrent = (instance?.status?.observedGeneration ?? 0) >= generation;
      if (
        instance &&
        isCurrent &&
        ![retried, failedEarlier].includes(name) &&
        [owedRunName(instance), instance.status?.failedRun].includes(name)
      )
        return true;
      return lifecycle === true && (!isFinished(run.status?.state) || (isNew && isOurs(run)));
    },
    reached(instance, runs) {
      if (!instance || instance.metadata.deletionTimestamp) return DELETED;
      if (superseded(runs)) return { state: 'failed' };
      const { observedGeneration = 0, specError, owed = [] } = instance.status ?? {};
      if (observedGeneration < generation) return undefined;
      if (specError) return { state: 'failed', message: specError };
      return (
        failureOf(instance, retried) ?? (owed.length === 0 ? { state: 'complete' } : suspension(instance))
      );
    },
  };
}

/** Waits until one run has finished. */
export function runGoal(name: string): Goal {
  return {
    queue: true,
    mayRun: (run) => run.name === name,
    concerns: ({ metadata }) => metadata.name === name,
    reached(instance, [run]) {
      const state = run?.status?.state;
      if (isFinished(state))
        return { state: state === 'COMPLETE' || state === 'SKIPPED' ? 'complete' : 'failed' };
      return instance ? suspension(instance) : DELETED;
    },
  };
}

/**
 * Waits for one run. If that runs an owed plan, it is part of a rollout, so the plans owed after it follow.
 * If a new spec interrupts it, its successor follows. With `resumes`, the command executes the rollout between the two.
 */
export function runAndRolloutGoal(instance: Instance, name: string, { resumes = false } = {}): Goal {
  const { generation = 0 } = instance.metadata;
  const goal = runGoal(name);
  return {
    ...goal,
    reached(current, runs) {
      const [run] = runs;
      if (!run || !needsSuccessor(run)) return goal.reached(current, runs);
      if (!current || current.metadata.deletionTimestamp) return DELETED;
      // The successor is created before the Instance lets go of the run.
      return current.status?.activeRun === name ? undefined : { state: 'complete' };
    },
    next(runs) {
      const run = runs.find(({ metadata }) => metadata.name === name);
      if (run?.status?.inputs?.lifecycle)
        return rolloutGoal({ generation, isNew: false, retried: instance.status?.failedRun });
      // Not `needsSuccessor`: a cancel that was seen only just now must not turn the run into a success.
      if (run?.status?.state !== 'CANCELLED') return undefined;
      const successor = successorName(instance, run);
      const next = (): Goal => ({ ...runAndRolloutGoal(instance, successor), successor });
      // A spec that arrives after the command began is rolled out by the command that wrote it.
      return resumes && hasNewSpec(instance) ? { ...rolloutGoal({ generation, isNew: true }), next } : next();
    },
  };
}

/** Waits for the end of an active run whose record was deleted. `replacement` is the run for its finally steps. */
export function deletedRunGoal(name: string, replacement: string | undefined): Goal {
  return {
    queue: false,
    mayRun: (run) => run.name === replacement,
    concerns: ({ metadata }) => metadata.name === replacement,
    reached(instance) {
      if (!instance) return DELETED;
      const { activeRun } = instance.status ?? {};
      const isOver = !activeRun || ![name, replacement].includes(activeRun);
      return isOver ? { state: 'failed', message: deletedRunMessage(name) } : undefined;
    },
  };
}

/** Waits until the Instance is gone. `retried` is a failed cleanup run that the command is retrying. */
export function removalGoal(uid: string | undefined, retried: string | undefined): Goal {
  return {
    queue: true,
    mayRun: () => true,
    concerns: ({ spec, status }, instance) =>
      !isFinished(status?.state) &&
      (spec.plan === 'cleanup' || status?.state === 'IN_PROGRESS') &&
      instance !== undefined,
    reached(instance) {
      if (!instance || instance.metadata.uid !== uid) return { state: 'complete' };
      return instance.status?.deleting && !isForced(instance) ? failureOf(instance, retried) : undefined;
    },
  };
}
