// This module decides what the default output shows of a run. With --verbose, everything is shown.
import { isActive, type PlanRun, type TaskStatus } from '../../../engine/api/kplan-objects.ts';
import { isSerious } from '../../../engine/api/explain/run-cause.ts';
import { readsForLaterTasks } from '../../../engine/entry-points/tasks.ts';
import type { Json, JsonObject } from '../../../engine/util/json.ts';

/** A view says how much of a run to show, and at which time. */
export interface View {
  now: number;
  verbose?: boolean;
  /** The run is shown while it progresses, so pods that are only starting need not look like failures. */
  live?: boolean;
}

/** A pod gets this many milliseconds to start before its failing probe or unbound claim is shown. */
const NORMAL_START = 45_000;

/** These plans roll the spec out, also when they are triggered to put objects back. */
const ROLLOUT_PLANS = new Set(['deploy', 'update', 'upgrade']);

function isTriggered({ spec, status }: PlanRun): boolean {
  return status?.inputs?.lifecycle !== true && !ROLLOUT_PLANS.has(spec.plan);
}

/** Whoever triggers a plan wants to see what its Jobs print. In a rollout they are only a means. */
export function showsSucceededJobs(run: PlanRun, { verbose }: View): boolean {
  return verbose === true || isTriggered(run);
}

// A shorter value could stand in the plan's message by accident.
const DISTINCTIVE_LENGTH = 8;

/** The run ends right after this task, so its outputs can wait for the plan's message. */
function isLastTask({ status }: PlanRun, task: TaskStatus): boolean {
  const phase = status?.phases?.at(-1);
  const step = phase?.steps.at(-1);
  return !phase?.loop && !step?.loop && !status?.finally?.length && step?.tasks.at(-1) === task;
}

/** A plan's message says what the user should know. Without one, the outputs are all the result that there is. */
export function shownOutputs(run: PlanRun, task: TaskStatus, { verbose }: View): JsonObject | undefined {
  if (verbose || !task.outputs) return task.outputs;
  const { state, message } = run.status ?? {};
  const onlyReads = readsForLaterTasks(task);
  if (state === 'COMPLETE' && !message) return isTriggered(run) || !onlyReads ? task.outputs : undefined;
  if (!isTriggered(run) || onlyReads) return undefined;
  if (state !== 'COMPLETE') return isActive(state) && isLastTask(run, task) ? undefined : task.outputs;
  const isInMessage = (value: Json): boolean =>
    typeof value === 'string' && value.length >= DISTINCTIVE_LENGTH && message?.includes(value) === true;
  return Object.fromEntries(Object.entries(task.outputs).filter(([, value]) => !isInMessage(value)));
}

/** Returns calmer words for a wait that is part of a pod's normal start, or nothing for any other wait. */
export function normalStart(
  { problem, since }: Pick<TaskStatus, 'problem' | 'since'>,
  view: View,
): string | undefined {
  if (view.verbose || !view.live || !problem?.pod || isSerious(problem)) return undefined;
  if (view.now - Date.parse(since ?? '') >= NORMAL_START) return undefined;
  return problem.type === 'Volume'
    ? `waiting for the volumes of Pod ${problem.pod}`
    : `waiting for Pod ${problem.pod} to become ready`;
}
