// This module finds the StatefulSet that a task changes, and refuses one that the Instance does not own.
import { nameOf, type KubeObject, type ObjectRef } from '../../api/kube-object.ts';
import type { StatefulSet } from '../../health/built-in-kinds.ts';
import type { View } from '../../kube/view.ts';
import { otherOwnerOf, owns } from '../../objects/owner.ts';
import { TaskFailure, type TaskContext } from '../task.ts';

/** This is a name in the Instance's namespace, or a name with its namespace. */
export type SetName = string | Pick<ObjectRef, 'name' | 'namespace'>;

function statefulSetRef(set: SetName, { owner }: TaskContext): ObjectRef {
  const { name, namespace = owner.namespace } = typeof set === 'string' ? { name: set } : set;
  return { apiVersion: 'apps/v1', kind: 'StatefulSet', namespace, name };
}

/** Returns the Instance's StatefulSet of that name, if it exists. The task fails if someone else owns it. */
export async function findOwnSet(
  name: SetName,
  view: View,
  context: TaskContext,
): Promise<StatefulSet | undefined> {
  const set = await view.get<StatefulSet>(statefulSetRef(name, context));
  if (set) assertOwned(set, context);
  return set;
}

export function assertOwned(object: KubeObject, { owner }: TaskContext): void {
  if (owns(owner, object)) return;
  const other = otherOwnerOf(object);
  const whose = other ? `belongs to ${other}, not to` : 'does not belong to';
  throw new TaskFailure(`${nameOf(object)} ${whose} Instance ${owner.name}, so it is left alone`, {
    permanent: true,
  });
}

export function missingSet(name: string): TaskFailure {
  return new TaskFailure(`StatefulSet ${name} does not exist: apply it in an earlier task`);
}
