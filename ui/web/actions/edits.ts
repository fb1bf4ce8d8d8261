// This module turns what the user has typed into the values of a request. It is pure.
import type { Texts } from '../../api/actions.ts';
import type { Field } from '../../api/views.ts';

/** The text of each field that the user has touched. Null asks for the default. */
export type Edits = ReadonlyMap<string, string | null>;

/** Returns what a field shows before it is touched. An argument begins with its default. */
export function initialText({ secret, value, default: fallback }: Field): string {
  return secret ? '' : (value ?? fallback ?? '');
}

export function textOf(field: Field, edits: Edits): string {
  const edit = edits.get(field.name);
  return edit === null ? initialText({ ...field, value: undefined }) : (edit ?? initialText(field));
}

export function isChanged(field: Field, edits: Edits): boolean {
  return edits.get(field.name) === null || textOf(field, edits) !== initialText(field);
}

/** Only changed fields are sent, so that a default stays a default and a secret stays as it is. */
export function changesIn(fields: Field[], edits: Edits): { values: Texts; reset: string[] } {
  const changed = fields.filter((field) => isChanged(field, edits));
  const isReset = ({ name }: Field): boolean => edits.get(name) === null;
  return {
    values: Object.fromEntries(
      changed.filter((field) => !isReset(field)).map((field) => [field.name, textOf(field, edits)]),
    ),
    reset: changed.filter(isReset).map(({ name }) => name),
  };
}

/** Returns the choices of a field that has few, with its present text among them. */
export function choicesFor(field: Field): string[] | undefined {
  const choices = field.choices ?? (field.type === 'boolean' ? ['true', 'false'] : undefined);
  if (!choices || field.secret) return undefined;
  return choices.includes(initialText(field)) ? choices : [initialText(field), ...choices];
}
