// The generated Secret holds NAME, the value last rolled out, and NAME.COUNTER for each value that a rollback may need.
import type { Cluster } from '../kube/cluster.ts';
import { type Owner, ownedSelector } from '../objects/owner.ts';
import { NotYetError } from '../objects/retry.ts';
import type { Parameter } from '../package/package.ts';
import { generateValue } from '../package/parameters.ts';
import { InputError } from '../values/errors.ts';
import type { JsonObject } from '../values/json.ts';
import type { Instance } from '../values/kplan-objects.ts';
import { Annotation } from '../values/labels.ts';
import { editSecret, readSecret, secretRef } from './own-secrets.ts';

function keyOf(name: string, counters: Record<string, number> | undefined): string {
  return `${name}.${counters?.[name] ?? 0}`;
}

function isSameInstance({ metadata, status }: Instance, uid: string | undefined): boolean {
  return uid !== undefined && uid === (status?.firstUid ?? metadata.uid);
}

/**
 * The value of each generated parameter: the stored one, or a new one that storeGenerated must then keep.
 * `current` holds the values of the status's target.
 */
export async function generatedValues(
  cluster: Cluster,
  instance: Instance,
  wanted: Parameter[],
  current: JsonObject | undefined,
): Promise<Record<string, string>> {
  if (wanted.length === 0) return {};
  const { metadata, spec, status } = instance;
  const { data, annotations } = await readSecret(cluster, metadata, 'generated');
  const isOwn = isSameInstance(instance, annotations?.[Annotation.instanceUid]);
  const values: Record<string, string> = {};
  for (const parameter of wanted) {
    const { name } = parameter;
    const key = keyOf(name, spec.regenerate);
    const asked = status?.target ? key !== keyOf(name, status.target.regenerate) : false;
    // The Secret of an earlier Instance of this name holds the value that opens the kept data.
    const stored = (isOwn ? data[key] : undefined) ?? (asked ? undefined : (current?.[name] ?? data[name]));
    if (typeof stored !== 'string' && !asked) await assertNothingNeedsIt(cluster, instance, name);
    values[name] = typeof stored === 'string' ? stored : generateValue(parameter);
  }
  return values;
}

async function assertNothingNeedsIt(
  cluster: Cluster,
  { metadata, spec, status }: Instance,
  name: string,
): Promise<void> {
  const target = status?.target;
  const hadOne = target ? target.secrets?.[name] !== undefined : spec.regenerate?.[name] === undefined;
  if (!hadOne) return;
  const { namespace } = metadata;
  const labelSelector = ownedSelector(metadata);
  const [claim] = await cluster.list({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    namespace,
    labelSelector,
  });
  if (!claim) return;
  throw new InputError(
    `the generated value of ${name} is missing from Secret ${secretRef(metadata, 'generated').name}, and the data ` +
      `in claim ${claim.metadata.name} may need it. Restore the Secret, give the value with -p ${name}=..., ` +
      `or ask for a new one with --regenerate ${name}`,
  );
}

export async function storeGenerated(
  cluster: Cluster,
  { spec, status }: Instance,
  owner: Owner,
  values: Record<string, string>,
): Promise<void> {
  if (Object.keys(values).length === 0) return;
  const counters = [spec, status?.target, status?.previous, status?.replaced].map((each) => each?.regenerate);
  await editSecret(cluster, owner, 'generated', (content) => {
    const { data, annotations } = content;
    const isOwn = annotations?.[Annotation.instanceUid] === owner.firstUid;
    for (const [name, value] of Object.entries(values)) {
      const key = keyOf(name, spec.regenerate);
      if (isOwn && data[key] !== undefined && data[key] !== value) {
        throw new NotYetError(`another executor has just generated ${name}`);
      }
      for (const each of Object.keys(data).filter((known) => known.replace(/\.\d+$/, '.') === `${name}.`)) {
        if (isOwn && counters.some((counter) => keyOf(name, counter) === each)) continue;
        // An earlier Instance may have been half way through changing to this value.
        if (!isOwn && data[each] !== value)
          data[`${each}.before-${owner.firstUid.slice(0, 8)}`] = data[each] ?? '';
        delete data[each];
      }
      data[name] ??= value;
      data[key] = value;
    }
    content.annotations = { ...annotations, [Annotation.instanceUid]: owner.firstUid };
  });
}

/** From now on these open the data, whether they were generated or given. A reinstall starts from them. */
export async function markRolledOut(
  cluster: Cluster,
  owner: Owner,
  declarations: Parameter[],
  values: JsonObject,
): Promise<void> {
  await editSecret(cluster, owner, 'generated', ({ data }) => {
    for (const { name, generate } of declarations) {
      const value = values[name];
      if (generate && typeof value === 'string') data[name] = value;
    }
  });
}
