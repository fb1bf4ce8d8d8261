// This module works out what a Remember task makes of the state. It is pure.
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';

/** The state is part of the Instance's status, which is written whole each time. */
export const STATE_BYTES = 16 * 1024;
/** A run has at most this many tasks, so at most this many are unfinished at once. */
const KEPT_OF_THIS_RUN = 400;
const KEPT_OF_OTHER_RUNS = 32;

/** This is one execution of a Remember task. */
export interface Execution {
  /** A short hash of the run's name. */
  run: string;
  id: string;
}

/** Returns the new state. A null forgets its key. */
export function withChanges(state: JsonObject, changes: JsonObject): JsonObject {
  const next = Object.fromEntries(
    Object.entries({ ...state, ...changes }).filter(([, value]) => value !== null),
  );
  const size = Buffer.byteLength(JSON.stringify(next));
  if (size <= STATE_BYTES) return next;
  throw new InputError(
    `the state would have ${size} bytes, but the limit is ${STATE_BYTES}. Nothing was stored`,
  );
}

export function wasStored(remembered: readonly string[], { run, id }: Execution): boolean {
  return remembered.includes(`${run}/${id}`);
}

/** Returns the record of executions with this one added. Those of other runs matter to a run that is paused. */
export function withExecution(remembered: readonly string[], { run, id }: Execution): string[] {
  const own = remembered.filter((each) => each.startsWith(`${run}/`));
  return [
    ...ofOtherRuns(remembered, run).slice(-KEPT_OF_OTHER_RUNS),
    ...own.slice(-KEPT_OF_THIS_RUN),
    `${run}/${id}`,
  ];
}

export function ofOtherRuns(remembered: readonly string[], run: string): string[] {
  return remembered.filter((each) => !each.startsWith(`${run}/`));
}
