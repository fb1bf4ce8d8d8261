// Works out what a rollback does to secret values.
// No counter can restore an earlier generated value, so the rollback gives that value explicitly.
import type { Instance, InstanceSpec, InstanceStatus, Rollout } from '../../api/kplan-objects.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import type { Package, Parameter } from '../../package/package.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';
import { type Json, type JsonObject, sameJson } from '../../util/json.ts';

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
  const changed = parameters.filter(({ name }) => differs(name, goal, target));
  const generated = changed.filter(({ name, generate }) => generate && givenIn(goal, name) === null);
  const values: JsonObject =
    generated.length > 0
      ? await new FrozenValues(cluster, metadata)
          .open(goal)
          .catch((error: unknown) => (isForbidden(error) ? {} : Promise.reject(error)))
      : {};
  const secrets = Object.fromEntries(
    Object.entries(values).filter(([name]) => generated.some((each) => each.name === name)),
  );
  const counters = Object.entries(goal.regenerate ?? {}).map(
    ([name, counter]) => [name, Math.min(counter, target?.regenerate?.[name] ?? 0)] as const,
  );
  const notes = changed.map((parameter) => {
    const isLost = generated.includes(parameter) && !Object.hasOwn(secrets, parameter.name);
    const what = isLost
      ? 'does not go back: its earlier value cannot be read'
      : describeEffect(parameter, goal, status);
    return `secret parameter ${parameter.name} ${what}`;
  });
  return { secrets, regenerate: goal.regenerate && Object.fromEntries(counters), notes };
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
