// Generates parameter values and keeps them in the Instance's generated Secret. The key NAME holds the value that was
// last rolled out, and NAME.COUNTER holds a value that is being rolled out. A CA, a certificate or a map of
// entries is kept as JSON, under NAME.rolled-out and NAME.latest.
import type { Instance } from '../api/kplan-objects.ts';
import { Annotation } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { NotYetError } from '../kube/retry.ts';
import { type Owner, ownedSelector } from '../objects/owner.ts';
import type { Parameter } from '../package/package.ts';
import { hasEntries, isCertificate, isDependent } from '../package/parameters/entries.ts';
import { generateValue } from '../package/parameters/parameters.ts';
import type { Scope } from '../template/scope.ts';
import { InputError } from '../util/errors.ts';
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../util/json.ts';
import { editSecret, readSecret, secretRef } from './own-secrets.ts';
import { DEFAULT_CLUSTER_DOMAIN } from './platform.ts';

const DOMAIN = 'cluster.domain';

function keyOf(name: string, counters: Record<string, number> | undefined): string {
  return `${name}.${counters?.[name] ?? 0}`;
}

function counterKeys(data: Record<string, string>, name: string): string[] {
  return Object.keys(data).filter((key) => key.replace(/\.\d+$/, '.') === `${name}.`);
}

/** Only a higher counter asks for a new value. A copy from Git may have a lower one, or none. */
export function asksForNew({ spec, status }: Instance, name: string): boolean {
  const target = status?.target;
  return target !== undefined && (spec.regenerate?.[name] ?? 0) > (target.regenerate?.[name] ?? 0);
}

/** Returns the value to keep while no new one is asked for. It is never one that a rollout has replaced. */
function valueInUse(
  { status }: Instance,
  name: string,
  known: { current: Json | undefined; rolledOut: string | undefined; pending: string | undefined },
): Json | undefined {
  const { target, previous } = status ?? {};
  const { current, rolledOut, pending } = known;
  const key = target?.secrets?.[name];
  // If there is no value yet, use that of an earlier Instance of this name, because the kept data needs it.
  if (!target || key === undefined) return current ?? rolledOut;
  if ((target.given?.[name] ?? null) === null) return current ?? pending ?? rolledOut;
  // A given value that is taken back before it was rolled out has replaced nothing.
  const choices = key === previous?.secrets?.[name] ? [current, rolledOut] : [rolledOut, current];
  return choices.find((each) => each !== undefined);
}

/** Whether another executor has stored a different new value in the meantime. */
function lostRace(instance: Instance, data: Record<string, string>, name: string, value: string): boolean {
  const isFirst = instance.status?.target?.secrets?.[name] === undefined && data[name] !== value;
  const stored = data[keyOf(name, instance.spec.regenerate)] ?? value;
  return (isFirst || asksForNew(instance, name)) && stored !== value;
}

/** `-p PASSWORD=$UNSET` must not open the service to everyone. A value that is in effect already stays valid. */
export function assertNotEmptied(
  declarations: Parameter[],
  given: JsonObject,
  current: JsonObject = {},
): void {
  for (const { name, generate } of declarations) {
    const value = given[name];
    if (!generate || typeof value !== 'string' || value.trim() !== '' || value === current[name]) continue;
    throw new InputError(
      `parameter ${name} is empty, and an empty value may not replace a generated one. ` +
        `Give it a value, leave it out, or ask for a new one with --regenerate ${name}`,
    );
  }
}

function isSameInstance({ metadata, status }: Instance, uid: string | undefined): boolean {
  return uid !== undefined && uid === (status?.firstUid ?? metadata.uid);
}

/**
 * Returns the value of each generated parameter: the stored one, or a new one that the caller must pass to
 * storeGenerated. `current` holds the values of the status's target.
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
    const asked = asksForNew(instance, name);
    const pending = isOwn ? data[keyOf(name, (asked ? spec : status?.target)?.regenerate)] : undefined;
    const known = { current: current?.[name], rolledOut: data[name], pending };
    const stored = asked ? pending : valueInUse(instance, name, known);
    if (typeof stored !== 'string' && !asked) await assertNothingNeedsIt(cluster, instance, name);
    values[name] = typeof stored === 'string' ? stored : generateValue(parameter);
  }
  return values;
}

export async function assertNothingNeedsIt(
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

export function storedDependent(
  data: Record<string, string>,
  name: string,
): { latest?: Json; rolledOut?: Json } {
  const [latest, rolledOut] = [data[`${name}.latest`], data[`${name}.rolled-out`]].map((text) =>
    text === undefined ? undefined : (JSON.parse(text) as Json),
  );
  return { latest, rolledOut };
}

/** A certificate is kept only in its latest stage, which the holders of the stage before it accept. */
function keepDependent(
  data: Record<string, string>,
  parameter: Parameter,
  value: Json,
  isRolledOut: boolean,
): void {
  const { name } = parameter;
  // A value that is switched off may be switched on again.
  if (!isJsonObject(value)) return;
  data[`${name}.latest`] = canonicalJson(value);
  if (!hasEntries(parameter) || isCertificate(parameter)) return;
  const { rolledOut } = storedDependent(data, name);
  // The data may have a new entry's value as soon as its rollout begins.
  const older = isJsonObject(rolledOut) && !isRolledOut ? rolledOut : {};
  data[`${name}.rolled-out`] = canonicalJson({ ...value, ...older });
}

/**
 * A command without --cluster-domain assumes the default, and must not issue certificates for that in place of the
 * real one. The UID keeps the domain from following a backup into another cluster.
 */
export function withStoredDomain(scope: Scope, data: Record<string, string>, { metadata }: Instance): Scope {
  const [uid, clusterDomain] = data[DOMAIN]?.split(' ') ?? [];
  const applies =
    clusterDomain && uid === metadata.uid && scope.platform.clusterDomain === DEFAULT_CLUSTER_DOMAIN;
  return applies ? { ...scope, platform: { ...scope.platform, clusterDomain } } : scope;
}

/** Stores the CAs, certificates and maps of entries among the scope's parameters. */
export async function storeDependent(
  cluster: Cluster,
  owner: Owner,
  declarations: Parameter[],
  { params: values, platform }: Scope,
): Promise<void> {
  const dependent = declarations.filter(isDependent);
  if (dependent.length === 0) return;
  await editSecret(cluster, owner, 'generated', ({ data }) => {
    for (const parameter of dependent) keepDependent(data, parameter, values[parameter.name] ?? null, false);
    if (platform.clusterDomain !== DEFAULT_CLUSTER_DOMAIN)
      data[DOMAIN] = `${owner.uid} ${platform.clusterDomain}`;
  });
}

export async function storeGenerated(
  cluster: Cluster,
  instance: Instance,
  owner: Owner,
  values: Record<string, string>,
): Promise<void> {
  if (Object.keys(values).length === 0) return;
  const { spec, status } = instance;
  await editSecret(cluster, owner, 'generated', (content) => {
    const { data, annotations } = content;
    const isOwn = annotations?.[Annotation.instanceUid] === owner.firstUid;
    for (const [name, value] of Object.entries(values)) {
      const key = keyOf(name, spec.regenerate);
      if (isOwn && lostRace(instance, data, name, value)) {
        throw new NotYetError(`another executor has just generated ${name}`);
      }
      for (const each of counterKeys(data, name)) {
        // The same value under a higher counter would answer a later request for a new one.
        if (isOwn && each === keyOf(name, status?.target?.regenerate) && data[each] !== value) continue;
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

/** Records the values that the data now needs, whether they were generated or given. A reinstall starts from them. */
export async function markRolledOut(
  cluster: Cluster,
  owner: Owner,
  declarations: Parameter[],
  values: JsonObject,
): Promise<void> {
  await editSecret(cluster, owner, 'generated', ({ data }) => {
    for (const parameter of declarations) {
      const { name, generate } = parameter;
      const value = values[name];
      if (isDependent(parameter)) keepDependent(data, parameter, value ?? null, true);
      if (!generate || typeof value !== 'string') continue;
      data[name] = value;
      // No counter may lead back to a value that has been replaced.
      for (const key of counterKeys(data, name)) if (data[key] !== value) delete data[key];
    }
  });
}
