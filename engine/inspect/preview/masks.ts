// This module prepares objects for display: it removes the fields of the server, and masks secrets.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { LAST_APPLIED } from '../../api/labels.ts';
import { type Redact, redactJson } from '../../run/redact.ts';
import { canonicalJson, isJsonObject, type JsonObject } from '../../util/json.ts';

/** Without what the server alone writes. */
export function stripServerFields(object: KubeObject): KubeObject {
  const { status, ...rest } = object;
  const { managedFields, resourceVersion, uid, generation, creationTimestamp, ...metadata } = object.metadata;
  return { ...rest, metadata };
}

/** A Secret keeps only its keys. With `earlier`, each says whether its value differs from that one's. */
export function masked(object: KubeObject, redact: Redact, earlier?: KubeObject): JsonObject {
  const copy = JSON.parse(canonicalJson(object)) as KubeObject & { stringData?: unknown };
  delete copy.metadata.managedFields;
  delete copy.metadata.annotations?.[LAST_APPLIED];
  if (groupKind(object) !== 'Secret') return redactJson(copy as unknown as JsonObject, redact);
  const { data, stringData, ...rest } = copy;
  const values = Object.entries({ ...data, ...(isJsonObject(stringData) ? stringData : {}) });
  const masks = values.map(([key, value]) => {
    const differs = earlier?.data?.[key] !== undefined && earlier.data[key] !== value;
    return [key, differs ? '[redacted, changed]' : '[redacted]'] as const;
  });
  return { ...redactJson(rest as unknown as JsonObject, redact), data: Object.fromEntries(masks) };
}
