// Handles immutable fields: it keeps kplan's own labels and hash from changing them, and names them in a refusal.
import { groupKind, type KubeObject, nameOf } from '../../api/kube-object.ts';
import { Annotation, Label } from '../../api/labels.ts';
import { ApiError } from '../../kube/errors.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject } from '../../util/json.ts';
import { configHashOf } from '../config-hash.ts';
import { changedPaths, preserveField } from '../fields/field-paths.ts';
import { applierOf, childOf, holds } from '../fields/managed-fields.ts';
import { type Owner, owns } from '../owner.ts';
import { claimTemplatesOf } from '../stamp.ts';

const FIXED_IN_STATEFUL_SET = ['serviceName', 'selector', 'podManagementPolicy', 'volumeClaimTemplates'];

/** Changes `desired` in place. */
export function fitToFixedFields(desired: KubeObject, live: KubeObject, owner: Owner): void {
  if (groupKind(live) === 'Service') assertStaysHeadless(desired, live, owner);
  // A bare Pod keeps the configuration that it started with.
  if (groupKind(live) === 'Pod' && configHashOf(live))
    preserveField(desired, live, `metadata.annotations["${Annotation.configHash}"]`);
  // The claim templates of a StatefulSet that was adopted, or has moved, keep the labels that they have.
  const [first] = claimTemplatesOf(live);
  if (!first) return;
  for (const template of claimTemplatesOf(desired)) {
    for (const label of [Label.instance, Label.operator, Label.instanceNamespace])
      preserveField(template, first, `metadata.labels["${label}"]`);
  }
}

/** The server would silently keep `None`, as it keeps an address that it has allocated. */
function assertStaysHeadless(desired: KubeObject, live: KubeObject, owner: Owner): void {
  if (childOf(live.spec, 'clusterIP') !== 'None') return;
  if (childOf(desired.spec, 'clusterIP') || childOf(desired.spec, 'type') === 'ExternalName') return;
  const isOurs = holds(applierOf(live, owner.fieldManager), ['f:spec', 'f:clusterIP']) || !owns(owner, live);
  if (!isOurs && (childOf(desired.spec, 'type') ?? 'ClusterIP') === 'ClusterIP') return;
  throw new InputError(
    `${nameOf(live)}: spec.clusterIP is immutable: a headless Service cannot get an address. Rename it, or remove it first with a Delete task`,
  );
}

/** For a StatefulSet the server lists the fields that may change, and not the one that did. */
export function namingFixedFields(error: unknown, desired: KubeObject, live: KubeObject): unknown {
  const refused = error instanceof ApiError && error.serverMessage.includes('updates to statefulset spec');
  const [spec, liveSpec] = [desired.spec, live.spec];
  if (!refused || !isJsonObject(spec) || !isJsonObject(liveSpec)) return error;
  const changed = FIXED_IN_STATEFUL_SET.flatMap((field) =>
    spec[field] === undefined ? [] : changedPaths(spec[field], liveSpec[field], `spec.${field}`),
  );
  const dropped = FIXED_IN_STATEFUL_SET.filter(
    (field) => spec[field] === undefined && holds(applierOf(live), ['f:spec', `f:${field}`]),
  );
  const paths = changed.length > 0 ? changed : dropped.map((field) => `spec.${field}`);
  if (paths.length === 0) return error;
  return new InputError(`${nameOf(desired)}: ${paths.join(', ')} is immutable: ${error.serverMessage}`);
}
