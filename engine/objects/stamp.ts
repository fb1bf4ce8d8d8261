// Turns a rendered object into the one that is sent: its namespace, labels and owner reference.
import { groupKind, type KubeObject, nameOf } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import { podTemplateOf } from '../health/pods/pod-template.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isChartTemplate } from '../package/chart-tasks/releases.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject } from '../util/json.ts';
import type { Yielded } from './inventory.ts';
import { inheritedLabels, isKept, type Owner, ownerLabels, ownerReference } from './owner.ts';

interface Labelled {
  metadata?: { labels?: Record<string, string> };
}

/** Returns a copy that has a namespace only if its kind is namespaced. */
export async function placed(object: KubeObject, cluster: Cluster, namespace: string): Promise<KubeObject> {
  const { namespaced } = await cluster.resource(object.apiVersion, object.kind);
  const copy = structuredClone(object);
  if (namespaced) copy.metadata.namespace ||= namespace;
  else delete copy.metadata.namespace;
  return copy;
}

export function claimTemplatesOf(object: KubeObject): Labelled[] {
  const templates = isJsonObject(object.spec) ? object.spec.volumeClaimTemplates : undefined;
  const isSet = groupKind(object) === 'StatefulSet.apps' && Array.isArray(templates);
  return isSet ? (templates.filter(isJsonObject) as Labelled[]) : [];
}

function addLabels(target: Labelled, labels: Record<string, string>): void {
  target.metadata = { ...target.metadata, labels: { ...target.metadata?.labels, ...labels } };
}

/** Marks a placed object as the Instance's own, in place. */
export function stamp(object: KubeObject, owner: Owner): KubeObject {
  const { namespace } = object.metadata;
  addLabels(object, ownerLabels(owner, namespace));
  for (const template of [podTemplateOf(object) ?? [], claimTemplatesOf(object)].flat()) {
    addLabels(template, inheritedLabels(owner, namespace));
  }
  if (owner.setsReferences && namespace === owner.namespace && !isKept(object)) {
    object.metadata.ownerReferences = [...(object.metadata.ownerReferences ?? []), ownerReference(owner)];
  }
  // Manifests exported from a cluster carry these, and would make the write conditional.
  delete object.metadata.resourceVersion;
  delete object.metadata.uid;
  delete object.metadata.managedFields;
  if (groupKind(object) === 'Secret') encodeStringData(object);
  return object;
}

/** Works like `stamp`. A chart's object keeps its own `managed-by` label, because the chart may select by it. */
export function stampYielded({ template, object }: Yielded, owner: Owner): KubeObject {
  const manager = isChartTemplate(template) ? object.metadata.labels?.[Label.managedBy] : undefined;
  stamp(object, owner);
  if (manager) addLabels(object, { [Label.managedBy]: manager });
  return object;
}

/** Server-side apply never removes a key that came through stringData. */
function encodeStringData(secret: KubeObject & { stringData?: unknown }): void {
  if (!isJsonObject(secret.stringData)) return;
  for (const [key, value] of Object.entries(secret.stringData)) {
    if (typeof value !== 'string' && value !== null) {
      throw new InputError(`${nameOf(secret)}: stringData.${key} must be a string; put it in quotes`);
    }
    secret.data = { ...secret.data, [key]: Buffer.from(value ?? '').toString('base64') };
  }
  delete secret.stringData;
}
