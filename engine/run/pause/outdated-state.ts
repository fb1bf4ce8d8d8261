// Keeps a run that was paused from undoing what a preempting run stored in `state`, such as the new primary.
import type { Task } from '../../../schemas/generated/operator.ts';
import { isActive, type PlanRunStatus, type State } from '../../api/kplan-objects.ts';
import { rememberedBy } from '../../tasks/definitions/queries.ts';
import { textsIn } from '../../tasks/definitions/spec-texts.ts';
import { TaskFailure } from '../../tasks/task.ts';
import type { Templates } from '../../template/templates.ts';
import { type JsonObject, sameJson } from '../../util/json.ts';
import { partsOf } from './paused-status.ts';

/** A task, a called plan or any other part of a run's status. */
interface Part {
  name?: string;
  kind?: string;
  plan?: string;
  state?: State;
  startedAt?: string;
  finishedAt?: string;
}

/** Whether the run worked the value out after `time`: in a plan that it called since, or from newer outputs and the state. */
function isNewer(
  status: PlanRunStatus,
  task: Task,
  reads: { root: string; path: string[] }[],
  time: string,
): boolean {
  const parts: Part[] = partsOf(status);
  const runsTask = (part: Part): boolean =>
    partsOf(part).some(
      ({ name, kind, state }: Part) => kind === task.kind && name === task.name && isActive(state),
    );
  if (parts.some((part) => part.plan && (part.startedAt ?? '') >= time && runsTask(part))) return true;
  const isFresh = ({ root, path: [producer] }: (typeof reads)[number]): boolean =>
    root === 'state' ||
    (root === 'outputs' &&
      parts.some(
        ({ name, kind, startedAt = '', state }) =>
          kind && name === producer && state === 'COMPLETE' && startedAt >= time,
      ));
  const varying = reads.filter(
    ({ root }) => !['params', 'previous', 'instance', 'operator', 'platform', 'run'].includes(root),
  );
  return varying.length > 0 && varying.every(isFresh);
}

/** `changes` are the task's rendered values, and `state` is the state as it is now. */
export function assertNotOutdated(
  { status, templates }: { status: PlanRunStatus; templates: Templates },
  task: Task,
  changes: JsonObject,
  state: JsonObject,
): void {
  for (const { key, by, at } of status.stateChanges ?? []) {
    if (!Object.hasOwn(changes, key) || sameJson(changes[key], state[key] ?? null)) continue;
    const reads = textsIn(rememberedBy(task)[key] ?? null, []).flatMap(
      ({ text }) => templates.surveyText(text).references,
    );
    if (isNewer(status, task, reads, at)) continue;
    throw new TaskFailure(
      `run ${by} changed state.${key} while this run was paused, and the value to store was decided before that. Run the plan again`,
      { permanent: true },
    );
  }
}
