// Which parts of a task's spec are CEL, which are templates, and which are neither.
import type { Path } from '../template/data.ts';
import { isJsonObject, type Json } from '../util/json.ts';
import type { Task } from './package.ts';

export interface SpecText {
  /** Within the spec. */
  path: Path;
  text: string;
}

const LITERAL = new Set(['resources', 'preserve', 'package']);
const CEL = new Set(['when', 'that', 'until', 'failWhen', 'outputs']);

/** The names that a kind's CEL can read besides the scope. */
export const CEL_NAMES: Partial<Record<Task['kind'], readonly string[]>> = {
  Wait: ['object', 'objects'],
  Exec: ['exitCode', 'stdout'],
};

function textsIn(value: Json, path: Path): SpecText[] {
  if (typeof value === 'string') return [{ path, text: value }];
  if (Array.isArray(value)) return value.flatMap((item, index) => textsIn(item, [...path, index]));
  return isJsonObject(value)
    ? Object.entries(value).flatMap(([key, item]) => [
        ...keyText(key, path),
        ...textsIn(item, [...path, key]),
      ])
    : [];
}

function keyText(key: string, path: Path): SpecText[] {
  return key.includes('{{') ? [{ path: [...path, key], text: key }] : [];
}

function specTexts(task: Task, wanted: (field: string) => boolean): SpecText[] {
  return Object.entries(task.spec).flatMap(([field, value]) =>
    wanted(field) ? textsIn(value as Json, [field]) : [],
  );
}

export function celTexts(task: Task): SpecText[] {
  return specTexts(task, (field) => CEL.has(field));
}

export function templateTexts(task: Task): SpecText[] {
  return specTexts(task, (field) => !CEL.has(field) && !LITERAL.has(field)).filter(({ text }) =>
    text.includes('{{'),
  );
}

export function resourcesOf(task: Task): string[] {
  return task.kind === 'Apply' || task.kind === 'Delete' ? task.spec.resources : [];
}
