// This module has the constants with which a definition says how each field of its spec is read.
import { parseDuration } from '../../util/duration.ts';

/** A field is taken as written, names a child package, holds CEL, or holds templates. */
export type Field = { type: 'literal' | 'package' } | CelField | TemplateField;

/** Each string in this field is a CEL expression. */
export interface CelField {
  type: 'cel';
  gives: 'condition' | 'value';
}

/** Each string in this field is a template. */
export interface TemplateField {
  type: 'template';
  /** What a string must look like if it has no expression. */
  form?: Form;
  /** Whether it may hold a secret. `ifChildSecret` allows one where the child's parameter is secret too. */
  secrets?: 'allowed' | 'ifChildSecret';
}

/** A form describes the plain strings that a field accepts. */
export interface Form {
  /** It completes the sentence "The field must be ...". */
  description: string;
  accepts(text: string): boolean;
}

/** A definition uses this name for the fields of a spec whose keys the author chooses. */
export const ANY_FIELD = '*';

export const LITERAL: Field = { type: 'literal' };
export const TEMPLATE: Field = { type: 'template' };
export const CONDITION: Field = { type: 'cel', gives: 'condition' };
/** A map of names to CEL. */
export const CEL_VALUES: Field = { type: 'cel', gives: 'value' };

export function templateOr(description: string, accepts: Form['accepts']): TemplateField {
  return { type: 'template', form: { description, accepts } };
}

export const FLAG = templateOr('true or false, without quotes', () => false);
export const DURATION = templateOr('a duration such as 5s', (text) => Boolean(parseDuration(text)));
