// This is the registry of task definitions. A kind that is in the schema but not here does not compile.
import type { Task } from '../../../schemas/generated/operator.ts';
import { apply } from '../apply/definition.ts';
import { approve } from '../approve/definition.ts';
import { assert } from '../assert/definition.ts';
import { deleteTask } from '../delete/definition.ts';
import { exec } from '../exec/definition.ts';
import { expandVolumes } from '../expand-volumes/definition.ts';
import { get } from '../get/definition.ts';
import { helm } from '../helm/definition.ts';
import { operator } from '../operator/definition.ts';
import { remember } from '../remember/definition.ts';
import { roll } from '../roll/definition.ts';
import { scale } from '../scale/definition.ts';
import { sleep } from '../sleep/definition.ts';
import { wait } from '../wait/definition.ts';
import type { TaskDefinition } from './definition.ts';
import type { Field } from './fields.ts';

const DEFINITIONS: { [Kind in Task['kind']]: TaskDefinition<Extract<Task, { kind: Kind }>> } = {
  Apply: apply,
  Approve: approve,
  Assert: assert,
  Delete: deleteTask,
  Exec: exec,
  ExpandVolumes: expandVolumes,
  Get: get,
  Helm: helm,
  Operator: operator,
  Remember: remember,
  Roll: roll,
  Scale: scale,
  Sleep: sleep,
  Wait: wait,
};

/** This is the type of a definition whose kind is not known. */
export type AnyDefinition = Omit<TaskDefinition<Task>, 'fields'> & { fields: Record<string, Field> };

export const TASK_KINDS = Object.keys(DEFINITIONS);

export function definitionOf(task: Task): AnyDefinition {
  return DEFINITIONS[task.kind];
}

/** Looks up a kind that has not been validated. Returns undefined if there is no such kind. */
export function definitionOfKind(kind: unknown): AnyDefinition | undefined {
  const isKnown = typeof kind === 'string' && Object.hasOwn(DEFINITIONS, kind);
  return isKnown ? DEFINITIONS[kind as Task['kind']] : undefined;
}
