// Puts a hash of a workload's configuration into its pod template, so that pods restart exactly when that changes.
import { createHmac } from 'node:crypto';
import type { Source } from '../api/kplan-objects.ts';
import { groupKind, type KubeObject, type ObjectRef } from '../api/kube-object.ts';
import { Annotation } from '../api/labels.ts';
import { podTemplateOf } from '../health/pods/pod-template.ts';
import { canonicalJson, sameJson } from '../util/json.ts';
import { isJob } from './inventory.ts';
import { type Owner, owns } from './owner.ts';

/** This is how a pod's spec selects a ConfigMap or a Secret, or some of its keys. */
export interface Selection {
  name?: string;
  secretName?: string;
  key?: string;
  items?: { key: string }[];
  optional?: boolean;
}

interface Volume {
  configMap?: Selection;
  secret?: Selection;
  projected?: { sources?: Volume[] };
}

interface Container {
  env?: { valueFrom?: { configMapKeyRef?: Selection; secretKeyRef?: Selection } }[];
  envFrom?: { configMapRef?: Selection; secretRef?: Selection }[];
}

interface PodTemplate {
  metadata?: { annotations?: Record<string, string> };
  spec?: { volumes?: Volume[]; containers?: Container[]; initContainers?: Container[] };
}

/** A pod's use of a ConfigMap or Secret. */
export interface Use {
  kind: Source['kind'];
  name: string;
  /** Absent if all keys are used. */
  keys?: string[];
  optional: boolean;
}

/** What computing the hash needs: the owner, a salt, and a way to read ConfigMaps and Secrets. */
export interface HashInputs {
  owner: Owner;
  read(ref: ObjectRef): Promise<KubeObject | undefined>;
  secretSalt(): Promise<string>;
}

/** The server has not checked the manifest yet, so anything may stand where a list belongs. */
function listed<T>(list: T[] | undefined): T[] {
  return Array.isArray(list) ? list.filter(Boolean) : [];
}

function uses(configMap: Selection | undefined, secret: Selection | undefined): Use[] {
  const pairs = [['ConfigMap', configMap] as const, ['Secret', secret] as const];
  return pairs.flatMap(([kind, selection]) => {
    const name = selection?.name ?? selection?.secretName;
    if (!selection || typeof name !== 'string' || name === '') return [];
    const keys = selection.key ? [selection.key] : listed(selection.items).map(({ key }) => key);
    return [{ kind, name, keys: keys.length > 0 ? keys : undefined, optional: selection.optional === true }];
  });
}

function usesOf({ spec }: PodTemplate): Use[] {
  const volumes = listed(spec?.volumes).flatMap((volume) => [volume, ...listed(volume.projected?.sources)]);
  const containers = [...listed(spec?.initContainers), ...listed(spec?.containers)];
  return [
    ...volumes.flatMap(({ configMap, secret }) => uses(configMap, secret)),
    ...containers.flatMap(({ env, envFrom }) => [
      ...listed(env).flatMap(({ valueFrom }) => uses(valueFrom?.configMapKeyRef, valueFrom?.secretKeyRef)),
      ...listed(envFrom).flatMap(({ configMapRef, secretRef }) => uses(configMapRef, secretRef)),
    ]),
  ];
}

function dataOf(
  object: (KubeObject & { binaryData?: Record<string, string> }) | undefined,
  keys?: string[],
): object {
  const entries = Object.entries({ ...object?.data, ...object?.binaryData });
  return Object.fromEntries(entries.filter(([key]) => !keys || keys.includes(key)));
}

function digest(salt: string, value: unknown): string {
  return createHmac('sha256', salt).update(canonicalJson(value)).digest('hex').slice(0, 32);
}

function saltFor(kind: Source['kind'], inputs: Omit<HashInputs, 'read'>): Promise<string> {
  return kind === 'Secret' ? inputs.secretSalt() : Promise.resolve(inputs.owner.firstUid);
}

/** Returns the digest that an Instance's status keeps of another owner's Secret or ConfigMap. */
export async function sourceDigest(
  kind: Source['kind'],
  object: KubeObject | undefined,
  inputs: Omit<HashInputs, 'read'>,
): Promise<string> {
  return digest(await saltFor(kind, inputs), dataOf(object));
}

/** A bare Pod is not restarted by its hash, which only records what it began with. */
function templateOf(object: KubeObject): PodTemplate | undefined {
  return (groupKind(object) === 'Pod' ? object : podTemplateOf(object)) as PodTemplate | undefined;
}

export function isConfig(object: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return ['ConfigMap', 'Secret'].includes(groupKind(object));
}

/** Returns the ConfigMaps and Secrets whose change must restart the object's pods. */
export function hashedUses(object: KubeObject): Use[] {
  const template = templateOf(object);
  if (!template || isJob(object)) return [];
  const ignored = [template.metadata, object.metadata].flatMap((metadata) =>
    `${metadata?.annotations?.[Annotation.hashIgnore] ?? ''}`.split(/[\s,]+/),
  );
  return usesOf(template).filter(
    ({ kind, name }) => !ignored.includes(name) && !ignored.includes(`${kind}/${name}`),
  );
}

/** Reads the hash from a pod or a pod template. */
export function configHashOf(pod: Pick<PodTemplate, 'metadata'> | undefined): string | undefined {
  return pod?.metadata?.annotations?.[Annotation.configHash];
}

export function hasSameData(a: KubeObject, b: KubeObject): boolean {
  return sameJson(dataOf(a), dataOf(b));
}

/** Annotates the object's pod template in place. Returns the sources that the Instance does not own. */
export async function addConfigHash(
  object: KubeObject,
  inputs: HashInputs,
): Promise<Omit<Source, 'users'>[]> {
  const template = templateOf(object);
  const used = hashedUses(object);
  if (!template || used.length === 0) return [];
  const { namespace } = object.metadata;
  const digests = new Set<string>();
  const outside = new Map<string, Omit<Source, 'users'>>();
  for (const { kind, name, keys } of used) {
    const source = await inputs.read({ apiVersion: 'v1', kind, namespace, name });
    digests.add(digest(await saltFor(kind, inputs), [kind, name, dataOf(source, keys)]));
    if (namespace === inputs.owner.namespace && !(source && owns(inputs.owner, source))) {
      outside.set(`${kind}/${name}`, { kind, name, digest: await sourceDigest(kind, source, inputs) });
    }
  }
  const hash = digest(inputs.owner.firstUid, [...digests].sort());
  template.metadata = {
    ...template.metadata,
    annotations: { ...template.metadata?.annotations, [Annotation.configHash]: hash },
  };
  return template === object ? [] : [...outside.values()];
}
