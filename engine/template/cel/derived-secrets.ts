// Finds what a CEL expression makes from a secret, such as its upper case, so that the run masks that too.
import { compileCel } from './program.ts';
import { readsSecret, type Scope } from '../scope.ts';
import { InputError } from '../../util/errors.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import { mapText, type Redact } from '../../util/redact.ts';

interface Secrets {
  add(texts: string[]): void;
  redact: Redact;
}

/**
 * Evaluates an expression whose result is recorded. If it reads a secret, it is evaluated again with other secrets,
 * and each text that differs becomes a secret. So the keys of a secret map, or a secret's length, stay usable.
 */
export function evaluateForRecord<T extends Json>(
  evaluate: (expression: string, scope: Scope) => T,
  expression: string,
  scope: Scope,
  secrets: Secrets,
): T {
  const result = evaluate(expression, scope);
  if (!compileCel(expression).reads.some((read) => readsSecret(read, scope))) return result;
  let others: string[] = [];
  try {
    others = textsOf(evaluate(expression, withOtherSecrets(scope, secrets)));
  } catch (error) {
    // With nothing to compare, all of the result counts as secret.
    if (!(error instanceof InputError)) throw error;
  }
  secrets.add(textsOf(result).filter((text, index) => text !== others[index]));
  return result;
}

export function textsOf(value: Json): string[] {
  const texts: string[] = [];
  mapText(value, (text) => {
    texts.push(String(text));
    return text;
  });
  return texts;
}

function withOtherSecrets(scope: Scope, { redact }: Secrets): Scope {
  const change = (value: Json): Json =>
    mapText(value, (text) => (redact(String(text)) === String(text) ? text : otherThan(text)));
  const changeIn = <T extends JsonObject>(values: T, names: readonly string[]): T =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => [name, names.includes(name) ? change(value) : value]),
    ) as T;
  const { params, previous, args, outputs, item, secrets } = scope;
  return {
    ...scope,
    params: changeIn(params, secrets.params),
    previous: previous && changeIn(previous, secrets.params),
    args: changeIn(args, secrets.args),
    outputs: changeIn(outputs, Object.keys(secrets.outputs ?? {})),
    ...(secrets.item && { item: change(item ?? null) }),
  };
}

const NEXT: Record<string, string> = { z: 'a', Z: 'A', 9: '0' };

/** It keeps the length and the ASCII punctuation, so that an expression can still take the value apart. */
function otherThan(value: string | number): string | number {
  const text = String(value).replaceAll(/[a-zA-Z0-9\u0080-\u{10ffff}]/gu, (each) => {
    const code = each.codePointAt(0) ?? 0;
    return NEXT[each] ?? String.fromCodePoint(code < 0x80 ? code + 1 : code ^ 2);
  });
  return typeof value === 'number' ? Number(text) : text;
}
