// Leaves the fields that Kubernetes or another controller fills in out of an apply, so that kplan never clears them.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { isJsonObject } from '../../util/json.ts';
import {
  childOf,
  holds,
  INSTANCE_LABEL,
  isKplan,
  type Manager,
  managersOf,
  pathsIn,
  placeOf,
} from '../fields/managed-fields.ts';

const INJECTS_CA = /^cert-manager\.io\/inject-|^service\.(alpha|beta)\.openshift\.io\/inject-cabundle$/;

/** The places of a kind's CA bundles. A star stands for each item of a list. */
const CA_BUNDLES: Record<string, string[]> = {
  'APIService.apiregistration.k8s.io': ['spec'],
  'CustomResourceDefinition.apiextensions.k8s.io': ['spec', 'conversion', 'webhook', 'clientConfig'],
  'MutatingWebhookConfiguration.admissionregistration.k8s.io': ['webhooks', '*', 'clientConfig'],
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io': ['webhooks', '*', 'clientConfig'],
};

/** Whether the manager is a program that people run by hand, whose writes are edits and not a controller's work. */
export function isTool({ manager = '' }: Manager): boolean {
  return /^(kubectl|helm$|oc$|before-first-apply$)/i.test(manager);
}

function isEmpty(value: unknown): boolean {
  return value === '' || value === null || (Array.isArray(value) && value.length === 0);
}

function nodesAt(node: unknown, [key, ...deeper]: string[]): unknown[] {
  if (key === undefined) return [node];
  const children: unknown[] = key === '*' && Array.isArray(node) ? node : [childOf(node, key)];
  return children.flatMap((child) => nodesAt(child, deeper));
}

function dropIf(parent: unknown, key: string, test: (value: unknown) => boolean): void {
  if (isJsonObject(parent) && test(parent[key])) delete parent[key];
}

/** Removes, in place, the empty values that manifests use as placeholders for a value that is filled in later. */
export function dropPlaceholders(object: KubeObject): void {
  const kind = groupKind(object);
  if (kind === 'ClusterRole.rbac.authorization.k8s.io' && childOf(object, 'aggregationRule'))
    dropIf(object, 'rules', () => true);
  if (kind === 'PersistentVolumeClaim') dropIf(object.spec, 'volumeName', isEmpty);
  if (kind === 'ServiceAccount')
    for (const key of ['secrets', 'imagePullSecrets']) dropIf(object, key, isEmpty);
  if (kind === 'Secret' && childOf(object, 'type') === 'kubernetes.io/service-account-token')
    for (const key of Object.keys(object.data ?? {})) dropIf(object.data, key, isEmpty);
  const place = CA_BUNDLES[kind];
  if (!place) return;
  const isInjected = Object.keys(object.metadata.annotations ?? {}).some((key) => INJECTS_CA.test(key));
  // Kubebuilder's placeholder is a line break.
  const isBlank = (value: unknown): boolean =>
    typeof value !== 'string' || Buffer.from(value, 'base64').toString().trim() === '';
  for (const node of nodesAt(object, place))
    dropIf(node, 'caBundle', (value) => isInjected || isBlank(value));
}

/** Adds the placeholders that cannot be left out, because the server requires the keys, to a task's `preserve`. */
export function withRequiredPlaceholders(
  object: KubeObject,
  preserve: string[] | undefined,
): string[] | undefined {
  const keys = ['tls.crt', 'tls.key'];
  const isTls = groupKind(object) === 'Secret' && childOf(object, 'type') === 'kubernetes.io/tls';
  if (!isTls || !keys.every((key) => object.data?.[key] === '')) return preserve;
  return [...(preserve ?? []), ...keys.map((key) => `data["${key}"]`)];
}

/** Removes, in place, each empty value that a controller has filled in. */
export function leaveFilledIn(desired: KubeObject, live: KubeObject): void {
  const controllers = managersOf(live).filter((each) => !isKplan(each) && !isTool(each) && !isRestorer(each));
  for (const path of controllers.flatMap(({ fieldsV1 }) => pathsIn(fieldsV1))) {
    const place = path.at(-1) === '.' ? undefined : placeOf(desired, path);
    const key = place?.pop();
    if (place && key !== undefined) dropIf(place.reduce<unknown>(childOf, desired), key, isEmpty);
  }
}

/** Recognises a backup tool: it writes the whole object when it restores it, including kplan's labels. */
export function isRestorer(manager: Manager): boolean {
  return !isKplan(manager) && holds(manager, INSTANCE_LABEL);
}
