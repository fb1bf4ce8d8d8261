// Stores the secret values that were given by flag or file in a Secret, so that the spec can refer to them.
import type { Instance } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Owner } from '../objects/owner.ts';
import type { Parameter } from '../package/package.ts';
import { declarationOf, hasEntries, splitEntryName } from '../package/parameters/entries.ts';
import { isSecretParameter, isValueFrom } from '../package/parameters/parameters.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';
import { editNewSecret, editSecret, type SecretContent, secretRef } from './own-secrets.ts';
import { secretReference, sourceOf } from './value-from.ts';

// A key that nothing names may belong to a command that has yet to write its spec.
const UNUSED_FOR = 3_600_000;

/**
 * Separates the values that a spec may hold from the secret values, which it may not. The entries of a generated map
 * are given one by one, as NAME.KEY, so that each can be changed alone.
 */
export function splitSecrets(
  given: JsonObject,
  declarations: Parameter[],
): { plain: JsonObject; secrets: JsonObject } {
  const is = (test: (declaration: Parameter) => boolean, [name, value]: [string, Json]): boolean => {
    const declaration = declarationOf(declarations, name);
    return declaration !== undefined && value !== null && !isValueFrom(value) && test(declaration);
  };
  const isSecret = (entry: [string, Json]): boolean => is(isSecretParameter, entry);
  const entries = Object.entries(given).flatMap(([name, value]): [string, Json][] =>
    isJsonObject(value) && is(hasEntries, [name, value])
      ? Object.entries(value).map(([key, each]) => [`${name}.${key}`, each])
      : [[name, value]],
  );
  return {
    plain: Object.fromEntries(entries.filter((entry) => !isSecret(entry))),
    secrets: Object.fromEntries(entries.filter(isSecret)),
  };
}

/** Returns every map of given values that the Instance may still need. */
export function givenInUse(instance: Instance | undefined): (JsonObject | undefined)[] {
  const { spec, status } = instance ?? {};
  const rollouts = [status?.target, status?.previous, status?.replaced];
  return [
    spec?.parameters,
    ...rollouts.map((each) => each?.given),
    ...(spec?.schedules ?? []).map(({ args }) => args),
  ];
}

/** Returns a reference for each value. The same value keeps its reference, so giving it again changes nothing. */
export async function storeGiven(
  cluster: Cluster,
  owner: Owner,
  secrets: JsonObject,
  inUse: (JsonObject | undefined)[],
): Promise<JsonObject> {
  const references: JsonObject = {};
  if (Object.keys(secrets).length === 0) return references;
  const { name: secretName } = secretRef(owner, 'given');
  const used = new Set(
    inUse.flatMap((given) => Object.values(given ?? {}).map((value) => sourceOf(value)?.key)),
  );
  const now = Math.round(cluster.now());
  const change = ({ data }: SecretContent): void => {
    for (const key of Object.keys(data)) {
      // A key that the user wrote has no time in it, and stays.
      if (!used.has(key) && Number(/\.(\d{13,})$/.exec(key)?.[1]) < now - UNUSED_FOR) delete data[key];
    }
    for (const [name, value] of Object.entries(secrets)) {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      // An entry's key may have characters that a Secret's may not.
      const [base] = splitEntryName(name);
      let key = Object.keys(data).find((each) => each.split('.')[0] === base && data[each] === text);
      for (let time = now; key === undefined; time += 1)
        if (!(`${base}.${time}` in data)) key = `${base}.${time}`;
      data[key] = text;
      references[name] = secretReference(secretName, key);
    }
  };
  await (owner.uid === '' ? editNewSecret : editSecret)(cluster, owner, 'given', change);
  return references;
}

/** Adds the owner reference. The Secret is written before its Instance exists, so it cannot have one at first. */
export async function adoptGiven(cluster: Cluster, owner: Owner, secrets: JsonObject): Promise<void> {
  if (Object.keys(secrets).length > 0) await editSecret(cluster, owner, 'given', () => {});
}
