// This module answers the questions that the rest of the engine asks most often about a task.
import type { Task } from '../../../schemas/generated/operator.ts';
import type { JsonObject } from '../../util/json.ts';
import type {
  PlanCall,
  Recovery,
  StatefulSetChange,
  TaskChart,
  TaskChild,
  TaskObjects,
} from './definition.ts';
import { definitionOf, definitionOfKind } from './registry.ts';

/** Returns what the task applies or deletes. */
export function objectsOf(task: Task): TaskObjects | undefined {
  return definitionOf(task).objects(task);
}

/** Returns what the task applies while its `when` is true. */
export function appliedBy(task: Task): TaskObjects | undefined {
  const objects = objectsOf(task);
  return objects?.action === 'apply' ? objects : undefined;
}

export function appliedTemplates(task: Task): string[] {
  return appliedBy(task)?.templates ?? [];
}

/** Returns the templates whose objects the task applies or deletes. */
export function listedTemplates(task: Task): string[] {
  return objectsOf(task)?.templates ?? [];
}

export function childInstanceOf(task: Task): TaskChild | undefined {
  return definitionOf(task).child(task);
}

/** Returns the chart that the task names, even if it only runs hooks. */
export function chartNamedBy(task: Task): TaskChart | undefined {
  return definitionOf(task).chart?.(task);
}

/** Returns the chart whose objects the task applies. */
export function chartAppliedBy(task: Task): TaskChart | undefined {
  const chart = chartNamedBy(task);
  return chart?.hooks ? undefined : chart;
}

/** Returns the values that the task stores in `state`, unrendered. */
export function rememberedBy(task: Task): JsonObject {
  return definitionOf(task).remembers?.(task) ?? {};
}

export function plansCalledBy(task: Task): PlanCall[] {
  return definitionOf(task).calls?.(task) ?? [];
}

/** If the task changes this part of a StatefulSet, returns the template for that StatefulSet's name. */
export function statefulSetChangedBy(task: Task, part: StatefulSetChange['part']): string | undefined {
  const change = definitionOf(task).statefulSetChange(task);
  return change?.part === part ? change.name : undefined;
}

export function setsReplicas(task: Task): boolean {
  return statefulSetChangedBy(task, 'replicas') !== undefined;
}

// The queries below also take a task's entry in a run's status, which records the kind as text.

export function recoveryOf({ kind }: { kind?: string }): Recovery {
  return definitionOfKind(kind)?.recovery ?? 'resumes';
}

export function awaitsApproval({ kind }: { kind?: string }): boolean {
  return definitionOfKind(kind)?.awaitsApproval === true;
}

export function guardsLaterTasks({ kind }: { kind?: string }): boolean {
  return definitionOfKind(kind)?.guardsLaterTasks === true;
}

export function runsJobs({ kind }: { kind?: string }): boolean {
  return definitionOfKind(kind)?.runsJobs === true;
}

export function readsForLaterTasks({ kind }: { kind?: string }): boolean {
  return definitionOfKind(kind)?.readsForLaterTasks === true;
}
