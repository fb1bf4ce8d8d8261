// This is the registry of the code that runs each task kind. A kind that is in the schema but not here does not compile.
import type { Task } from '../package/package.ts';
import { apply } from './apply/run.ts';
import { approve } from './approve/run.ts';
import { assert } from './assert/run.ts';
import { deleteTask } from './delete/run.ts';
import { exec } from './exec/run.ts';
import { expandVolumes } from './expand-volumes/run.ts';
import { get } from './get/run.ts';
import { helm } from './helm/run.ts';
import { operator } from './operator/run.ts';
import { remember } from './remember/run.ts';
import { roll } from './roll/run.ts';
import { scale } from './scale/run.ts';
import { sleep } from './sleep/run.ts';
import type { TaskKind } from './task.ts';
import { wait } from './wait/run.ts';

const KINDS: { [Kind in Task['kind']]: TaskKind<Extract<Task, { kind: Kind }>> } = {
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

export function kindOf(task: Task): TaskKind<Task> {
  return KINDS[task.kind];
}
