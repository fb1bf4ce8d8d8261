// Finds the objects that an object names, by the field names that Kubernetes and most operators use.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { Annotation } from '../../api/labels.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import { isJsonObject } from '../../util/json.ts';

/** A reference to another object. `kind` has no API group, because many references give none. */
export interface Reference {
  kind: string;
  name: string;
  /** Where to look, if the kind has namespaces. */
  namespace?: string;
}

/** The value of such a field is a name, or an object with a name, or a list of either. */
const KINDS_BY_FIELD: [RegExp, string][] = [
  [/secret(s|name|ref|keyref)?$/i, 'Secret'],
  [/configmap(s|name|ref|keyref)?$/i, 'ConfigMap'],
  [/^claimName$/, 'PersistentVolumeClaim'],
  [/^serviceAccount(Name)?$/, 'ServiceAccount'],
  [/^(service|serviceName|backendRefs)$/, 'Service'],
  [/^storageClass(Name)?$/, 'StorageClass'],
  [/^volumeName$/, 'PersistentVolume'],
  [/^volumeAttributesClassName$/, 'VolumeAttributesClass'],
  [/^priorityClassName$/, 'PriorityClass'],
  [/^runtimeClassName$/, 'RuntimeClass'],
  [/^ingressClassName$/, 'IngressClass'],
  [/^resourceClaimTemplateName$/, 'ResourceClaimTemplate'],
];

/** These hold free-form data, or say where something once came from. */
const NO_REFERENCES = new Set(
  'metadata status data stringData binaryData dataSource dataSourceRef openAPIV3Schema'.split(' '),
);

/** Returns the references in a field's value. `home` is the namespace for those that name none. */
export function referencesUnder(field: string, value: unknown, home: string | undefined): Reference[] {
  if (NO_REFERENCES.has(field)) return [];
  if (Array.isArray(value)) return value.flatMap((item) => referencesUnder(field, item, home));
  const fields = isJsonObject(value) ? value : {};
  const name = typeof value === 'string' ? value : fields.name;
  const kind = fields.kind ?? KINDS_BY_FIELD.find(([pattern]) => pattern.test(field))?.[1];
  const namespace = typeof fields.namespace === 'string' ? fields.namespace : home;
  return [
    ...(typeof kind === 'string' && typeof name === 'string' ? [{ kind, name, namespace }] : []),
    ...Object.entries(fields).flatMap(([key, inner]) => referencesUnder(key, inner, home)),
  ];
}

/** Returns the objects that this one names. Its namespace and its owners count too, because it is deleted with them. */
export function referencesOf(object: KubeObject): Reference[] {
  const { namespace, annotations, ownerReferences = [] } = object.metadata;
  // A claim has an owner only if the package wants it to be deleted with its StatefulSet or pod.
  const followsItsOwner =
    object.kind === 'PersistentVolumeClaim' && annotations?.[Annotation.keep] !== 'true';
  // A CRD stays after every uninstall. Its conversion webhook is needed only by objects of its kind.
  const body = object.kind === 'CustomResourceDefinition' ? [] : Object.entries(object);
  return [
    ...(namespace ? [{ kind: 'Namespace', name: namespace }] : []),
    ...(followsItsOwner ? [] : ownerReferences)
      .filter(({ kind }) => kind !== 'Instance' && kind !== 'Namespace')
      .map(({ kind, name }) => ({ kind, name, namespace })),
    ...body.flatMap(([field, value]) => referencesUnder(field, value, namespace)),
  ];
}

/** Returns the labels and the ServiceAccount of an object's pods, or undefined if it runs none. */
export function podsOf(object: KubeObject): { labels: Record<string, string>; account: string } | undefined {
  const pod = (groupKind(object) === 'Pod' ? object : podTemplateOf(object)) as
    { metadata?: { labels?: Record<string, string> }; spec?: { serviceAccountName?: string } } | undefined;
  return pod && { labels: pod.metadata?.labels ?? {}, account: pod.spec?.serviceAccountName ?? 'default' };
}

/** Whether the claim is one that this StatefulSet mounts, at its present size or a larger one. */
export function isClaimOf(set: KubeObject, claim: KubeObject): boolean {
  const { volumeClaimTemplates = [] } = (set.spec ?? {}) as { volumeClaimTemplates?: Partial<KubeObject>[] };
  const stem = /^(.*)-\d+$/.exec(claim.metadata.name)?.[1];
  return (
    set.metadata.namespace === claim.metadata.namespace &&
    volumeClaimTemplates.some(({ metadata }) => `${metadata?.name}-${set.metadata.name}` === stem)
  );
}
