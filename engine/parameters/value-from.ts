// Checks `valueFrom` references, and reads the Secrets and ConfigMaps that they name.
import { isUtf8 } from 'node:buffer';
import { MissingObject } from '../api/explain/problem-advice.ts';
import type { Source } from '../api/kplan-objects.ts';
import { NotYetError } from '../kube/retry.ts';
import type { View } from '../kube/view.ts';
import type { Parameter } from '../package/package.ts';
import { declarationOf, isCertificate } from '../package/parameters/entries.ts';
import { convertText, isSecretParameter, isValueFrom } from '../package/parameters/parameters.ts';
import { own } from '../template/data.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';

/** The key of a Secret or ConfigMap that holds a parameter's value. */
export interface ValueSource {
  kind: Source['kind'];
  name: string;
  key: string;
}

// A Secret of type kubernetes.io/tls has the parts of one certificate under these keys.
const TLS_KEYS = ['tls.key', 'tls.crt', 'ca.crt'];

/** Returns undefined for a plain value, and for a reference that is malformed. */
export function sourceOf(value: Json | undefined): ValueSource | undefined {
  const from = isJsonObject(value) && isValueFrom(value) ? value.valueFrom : undefined;
  if (!isJsonObject(from) || Object.keys(from).length !== 1) return undefined;
  const selector = from.secretKeyRef ?? from.configMapKeyRef;
  if (!isJsonObject(selector) || typeof selector.name !== 'string' || typeof selector.key !== 'string')
    return undefined;
  return { kind: from.secretKeyRef ? 'Secret' : 'ConfigMap', name: selector.name, key: selector.key };
}

export function secretReference(name: string, key: string): JsonObject {
  return { valueFrom: { secretKeyRef: { name, key } } };
}

/** Returns the value's source, and refuses one that would expose a secret value. */
export function checkedSource(declaration: Parameter, value: Json): ValueSource | undefined {
  const { name } = declaration;
  const secret = isSecretParameter(declaration);
  const source = sourceOf(value);
  if (isValueFrom(value) && !source) {
    throw new InputError(
      `parameter ${name}: valueFrom needs one secretKeyRef or configMapKeyRef, with name and key`,
    );
  }
  if (secret && value !== null && source?.kind !== 'Secret') {
    throw new InputError(
      `parameter ${name} is secret, so it must be {valueFrom: {secretKeyRef: {name: ..., key: ...}}}`,
    );
  }
  if (!secret && source?.kind === 'Secret') {
    throw new InputError(
      `parameter ${name} is not declared secret, so its value would show in the status; use a configMapKeyRef`,
    );
  }
  return source;
}

function textOf(stored: string, { kind, name, key }: ValueSource, parameter: string): string {
  if (kind !== 'Secret') return stored;
  const bytes = Buffer.from(stored, 'base64');
  if (isUtf8(bytes)) return bytes.toString();
  throw new InputError(
    `parameter ${parameter}: key ${key} of Secret ${name} is not UTF-8 text, so it cannot be a value`,
  );
}

/** Replaces each valueFrom with the value that it names. */
export function dereference(
  given: JsonObject,
  declarations: Parameter[],
  view: View,
  namespace: string,
): Promise<JsonObject> {
  return dereferenceChange(given, declarations, { view, namespace });
}

/** Does the same for an Instance's spec. A value that is `inEffect` stays valid in the spelling that it has. */
export async function dereferenceChange(
  given: JsonObject,
  declarations: Parameter[],
  { view, namespace, inEffect = {} }: { view: View; namespace: string; inEffect?: JsonObject },
): Promise<JsonObject> {
  const read = async ([name, value]: [string, Json]): Promise<[string, Json]> => {
    const declaration = declarationOf(declarations, name);
    const source = declaration && checkedSource(declaration, value);
    if (!source) return [name, value];
    const object = await view.get({ apiVersion: 'v1', kind: source.kind, namespace, name: source.name });
    const data = object?.data ?? {};
    const stored = Object.hasOwn(data, source.key) ? data[source.key] : undefined;
    if (stored !== undefined) {
      const keys = isCertificate(declaration) && source.key === 'tls.crt' ? TLS_KEYS : [source.key];
      const text = keys.map((key) => textOf(data[key] ?? '', { ...source, key }, name)).join('\n');
      return [name, convertText(declaration, text, own(inEffect, name))];
    }
    const trouble = object ? `has no key ${source.key}` : 'does not exist';
    const keys = object ? { key: source.key } : { neededKeys: [source.key] };
    const cause = new MissingObject({ namespace, kind: source.kind, name: source.name, ...keys });
    throw new NotYetError(`parameter ${name}: ${source.kind} ${source.name} ${trouble}`, { cause });
  };
  return Object.fromEntries(await Promise.all(Object.entries(given).map(read)));
}
