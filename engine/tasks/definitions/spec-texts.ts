// This module lists the CEL expressions and the templates in a task's spec.
import type { Task } from '../../../schemas/generated/operator.ts';
import { own, type Path } from '../../template/data.ts';
import { isJsonObject, type Json } from '../../util/json.ts';
import { ANY_FIELD, type CelField, type Field, type TemplateField } from './fields.ts';
import { definitionOfKind } from './registry.ts';

/** This is one string of a spec. Its path is relative to the spec. */
export interface SpecText {
  path: Path;
  text: string;
}

/** The fields that the task's spec gives, each with the way in which it is read. */
export function givenFields(task: Task): { name: string; field: Field; value: Json }[] {
  const fields = definitionOfKind(task.kind)?.fields ?? {};
  return Object.entries(task.spec).flatMap(([name, value]) => {
    const field = own(fields, name) ?? fields[ANY_FIELD];
    return field ? [{ name, field, value: value as Json }] : [];
  });
}

export function celTexts(task: Task): (SpecText & { field: CelField })[] {
  return givenFields(task).flatMap(({ name, field, value }) =>
    field.type === 'cel' ? textsIn(value, [name]).map((text) => ({ ...text, field })) : [],
  );
}

/** Strings with no expression in them are left out. */
export function templateTexts(task: Task): (SpecText & { field: TemplateField })[] {
  return givenFields(task)
    .flatMap(({ name, field, value }) =>
      field.type === 'template' ? textsIn(value, [name]).map((text) => ({ ...text, field })) : [],
    )
    .filter(({ text }) => text.includes('{{'));
}

/** Lists the strings in a value, and those of its keys that are templates. */
export function textsIn(value: Json, path: Path): SpecText[] {
  if (typeof value === 'string') return [{ path, text: value }];
  if (Array.isArray(value)) return value.flatMap((item, index) => textsIn(item, [...path, index]));
  if (!isJsonObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => [
    ...(key.includes('{{') ? [{ path: [...path, key], text: key }] : []),
    ...textsIn(item, [...path, key]),
  ]);
}
