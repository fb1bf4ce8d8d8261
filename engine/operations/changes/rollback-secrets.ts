// Works out what a rollback does to secret values.
// No counter can restore an earlier generated value, so the rollback gives that value explicitly.
import type { Instance, InstanceSpec, InstanceStatus, Rollout } from '../../api/kplan-objects.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import type { Package, Parameter } from '../../package/package.ts';
import { hasEntries, isCertificate } from '../../package/parameters/entries.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';
import { isJsonObject, type Json, type JsonObject, sameJson } from '../../util/json.ts';

/** What a rollback must put in the spec, and tell the user, about secret parameters. */
export interface EarlierSecrets {
  /** The generated values to give again, in plain text. */
  secrets: JsonObject;
  /** Counters that ask for no new value. */
  regenerate: InstanceSpec['regenerate'];
  /** There is one note for each secret whose value differs, whether or not it can be restored. */
  notes: string[];
}

export async function earlierSecrets(
  cluster: Cluster,
  { metadata, status = {} }: Instance,
  goal: Rollout,
  { parameters }: Package,
): Promise<EarlierSecrets> {
  const { target } = status;
  const differing = parameters.filter(({ name }) => differs(name, goal, target));
  const changed = differing.filter((each) => !isCertificate(each));
  const generated = changed.filter(({ name, generate }) => generate && givenIn(goal, name) === null);
  const frozen = new FrozenValues(cluster, metadata);
  const open = async (rollout: Rollout | undefined): Promise<JsonObject> =>
    rollout && generated.length > 0
      ? frozen.open(rollout).catch((error: unknown) => (isForbidden(error) ? {} : Promise.reject(error)))
      : {};
  const [values, current] = [await open(goal), await open(target)];
  const secrets = Object.fromEntries(
    generated.flatMap((parameter): [string, Json][] => {
      const { name } = parameter;
      const value = values[name];
      if (value === undefined) return [];
      if (!hasEntries(parameter)) return [[name, value]];
      return changedEntries(name, value, current[name]).filter(([entry]) => givenIn(goal, entry) === null);
    }),
  );
  const counters = Object.entries(goal.regenerate ?? {}).map(
    ([name, counter]) => [name, Math.min(counter, target?.regenerate?.[name] ?? 0)] as const,
  );
  const notes = changed.map((parameter) => {
    const isLost = generated.includes(parameter) && !Object.hasOwn(values, parameter.name);
    const what = isLost
      ? 'does not go back: its earlier value cannot be read'
      : describeEffect(parameter, goal, status);
    return `secret parameter ${parameter.name} ${what}`;
  });
  // An earlier certificate may have expired, or come from a CA that is no longer trusted.
  for (const { name } of differing.filter(isCertificate))
    if (givenIn(goal, name) === null) notes.push(`certificate ${name} does not go back to an earlier one`);
  return { secrets, regenerate: goal.regenerate && Object.fromEntries(counters), notes };
}

/** Returns the entries of the earlier map that the current one lacks or has changed, each as NAME.KEY. */
function changedEntries(name: string, earlier: Json, current: Json | undefined): [string, Json][] {
  return Object.entries(isJsonObject(earlier) ? earlier : {})
    .filter(([key, value]) => !isJsonObject(current) || current[key] !== value)
    .map(([key, value]) => [`${name}.${key}`, value]);
}

function differs(name: string, goal: Rollout, other: Rollout | undefined): boolean {
  return goal.secrets?.[name] !== undefined && goal.secrets[name] !== other?.secrets?.[name];
}

function givenIn(rollout: Rollout | undefined, name: string): Json {
  return rollout?.given?.[name] ?? null;
}

function describeEffect(
  { name, generate }: Parameter,
  goal: Rollout,
  { target, previous }: InstanceStatus,
): string {
  const given = givenIn(goal, name);
  if (given !== null && sameJson(given, givenIn(target, name)))
    return 'does not go back: it follows the Secret that it comes from';
  if (!differs(name, goal, previous)) return 'goes back to the value that was last rolled out';
  const replacement = generate ? `--regenerate ${name}` : `-p ${name}=...`;
  return `goes back to an earlier value that was retired. If that must not be used again, run kplan update ${replacement}`;
}
