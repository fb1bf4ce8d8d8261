import type { Task } from '../package/package.ts';
import { apply } from './apply.ts';
import { approve } from './approve.ts';
import { assert } from './assert.ts';
import { deleteTask } from './delete.ts';
import { exec } from './exec.ts';
import { expandVolumes } from './expand-volumes.ts';
import { operator } from './operator.ts';
import { roll } from './roll.ts';
import { scale } from './scale.ts';
import type { TaskKind } from './task.ts';
import { wait } from './wait.ts';

const KINDS: { [Kind in Task['kind']]: TaskKind<Extract<Task, { kind: Kind }>> } = {
  Apply: apply,
  Approve: approve,
  Assert: assert,
  Delete: deleteTask,
  Exec: exec,
  ExpandVolumes: expandVolumes,
  Operator: operator,
  Roll: roll,
  Scale: scale,
  Wait: wait,
};

export function kindOf(task: Task): TaskKind<Task> {
  return KINDS[task.kind];
}
