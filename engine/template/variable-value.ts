// Evaluates a variable for a template, and marks the result as secret or unknown if anything that it reads is.
import { InputError } from '../util/errors.ts';
import { evaluate } from './cel/evaluate.ts';
import { isUnknownName, placeholder, readsPlaceholder, readsSecret, type Scope } from './scope.ts';
import type { Value } from './value.ts';

export function variableValue(name: string, scope: Scope): Value {
  const read = { name: 'variables', path: [name] };
  const marks = { secret: readsSecret(read, scope), unknown: isUnknownName(scope, 'variables', name) };
  try {
    return { ...marks, json: evaluate(`variables.${name}`, scope) };
  } catch (error) {
    // An expression that fails on a stand-in may still work on the real value.
    const isGuess = scope.unknown ? marks.unknown : scope.placeholders && readsPlaceholder(read, scope);
    if (!(error instanceof InputError) || !isGuess) throw error;
    return { ...marks, json: placeholder(`variables.${name}`), unknown: true };
  }
}
