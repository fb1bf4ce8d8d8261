// This module renders the fields of a task's spec. A field that is exactly one expression keeps that expression's
// type, so each field is checked after rendering.
import { selectorText } from '../../health/pods/label-selector.ts';
import { parseDuration } from '../../util/duration.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject, type Json } from '../../util/json.ts';
import type { TaskContext } from '../task.ts';

type Rendering = Pick<TaskContext, 'package' | 'scope'>;

/** Renders the fields of one task's spec, as the types that the task needs. */
export class SpecFields {
  constructor(
    private readonly task: { name: string },
    private readonly context: Rendering,
  ) {}

  /** Returns text that is not empty. */
  name(field: string, template: string): string {
    const text = this.text(field, template);
    if (text === '') throw this.invalid(field, 'must not be empty', text);
    return text;
  }

  /** Null and empty text count as not given, so that the field can hold an optional parameter. */
  optionalName(field: string, template: string | undefined): string | undefined {
    if (template === undefined || this.render(template) === null) return undefined;
    return this.text(field, template) || undefined;
  }

  text(field: string, template: string): string {
    const value = this.render(template);
    if (typeof value === 'object') throw this.invalid(field, 'must be text', value);
    return String(value);
  }

  /** The field holds a list, or one expression that gives a list. */
  names(field: string, template: string | string[]): string[] {
    const value = this.render(template);
    if (
      Array.isArray(value) &&
      value.every((each): each is string => typeof each === 'string' && each !== '')
    )
      return value;
    throw this.invalid(field, 'must be a list of names', value);
  }

  command(field: string, templates: string[]): string[] {
    return templates.map((template, index) => this.text(`${field}[${index}]`, template));
  }

  flag(field: string, template: boolean | string | undefined): boolean {
    const value = this.render(template ?? false);
    if (value === true || value === 'true') return true;
    if (value === false || value === 'false') return false;
    throw this.invalid(field, 'must be true or false', value);
  }

  count(field: string, template: number | string): number {
    const value = this.render(template);
    const count = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
    if (typeof count === 'number' && Number.isInteger(count) && count >= 0 && count < 2 ** 31) return count;
    throw this.invalid(field, 'must be a whole number, 0 or more', value);
  }

  /** Returns a selector's text. The field holds either that text or a map of labels. */
  selector(field: string, template: Record<string, string> | string): string {
    const value = this.render(template);
    const text = isJsonObject(value) ? this.labelSelector(field, value) : value;
    if (typeof text !== 'string' || text.trim() === '')
      throw this.invalid(field, 'must name some labels', value);
    return text;
  }

  /** Returns milliseconds. */
  duration(field: string, template: string): number {
    const text = this.text(field, template);
    const milliseconds = parseDuration(text);
    if (!milliseconds) throw this.invalid(field, 'must be a duration above zero, such as 5s', text);
    return milliseconds;
  }

  invalid(field: string, rule: string, value: Json): InputError {
    return new InputError(`task ${this.task.name}: ${field} ${rule}, but is ${JSON.stringify(value)}`);
  }

  // A comma or an operator in a value would change what is selected.
  private labelSelector(field: string, labels: Record<string, Json>): string {
    const entries = Object.entries(labels).map(([key, value]): [string, string] => {
      if (typeof value !== 'object' && /^[\w./-]+=[\w.-]*$/.test(`${key}=${value}`))
        return [key, String(value)];
      throw this.invalid(`${field}.${key}`, 'must be a valid label', value);
    });
    return selectorText({ matchLabels: Object.fromEntries(entries) });
  }

  private render(template: Json): Json {
    return this.context.package.templates.renderValue(template, this.context.scope);
  }
}
