// This module follows `state` through a plan that is only predicted.
import { rememberedBy } from '../../tasks/definitions/queries.ts';
import { placeholder, type Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import type { Package, Task } from '../package.ts';
import { isKnownValue } from './called-scope.ts';

/** This holds what the Remember tasks so far would have changed. */
export class PredictedState {
  /** By key: the new value, null if the key is forgotten, or undefined if only a run can tell. */
  private readonly changes = new Map<string, Json | undefined>();

  constructor(private readonly pkg: Package) {}

  /** Returns the scope as a task would see it now. */
  over(scope: Scope): Scope {
    if (this.changes.size === 0) return scope;
    const state = new Map(Object.entries(scope.state));
    const unknown = new Set(scope.unknown);
    for (const [key, value] of this.changes) {
      const name = `state.${key}`;
      if (value === null) state.delete(key);
      else state.set(key, value ?? placeholder(name));
      if (value === undefined) unknown.add(name);
      else unknown.delete(name);
    }
    return { ...scope, state: Object.fromEntries(state), unknown: [...unknown] };
  }

  /** Takes note of a task that would run with this scope or, unless it is `certain`, might. */
  after({ task, scope, certain }: { task: Task; scope: Scope; certain: boolean }): void {
    for (const [key, value] of Object.entries(rememberedBy(task)))
      this.changes.set(key, certain ? this.knownValue(value, scope) : undefined);
  }

  private knownValue(value: Json, scope: Scope): Json | undefined {
    try {
      return isKnownValue(this.pkg, value, scope) ? this.pkg.templates.renderValue(value, scope) : undefined;
    } catch (error) {
      // The run reports this error when it gets to the task.
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }
}
