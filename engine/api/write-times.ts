// Reads from managedFields when an object's spec and status were last written.
import type { KubeObject } from './kube-object.ts';

/** Holds times on the server's clock, in milliseconds, rounded down to seconds. Zero means no record. */
export interface WriteTimes {
  spec: number;
  status: number;
}

interface Entry {
  manager?: string;
  operation?: string;
  time?: string;
  fieldsV1?: object;
}

const remembered = new WeakMap<KubeObject, WriteTimes>();

/** Watches drop managedFields to save memory, so they call this first. */
export function rememberWriteTimes(object: KubeObject): void {
  const mayHaveChanged = object.status !== undefined && object.metadata.generation !== 1;
  if (mayHaveChanged && object.metadata.managedFields) remembered.set(object, writeTimesOf(object));
}

export function writeTimesOf(object: KubeObject): WriteTimes {
  const entries = object.metadata.managedFields as Entry[] | undefined;
  const times = { spec: 0, status: 0 };
  if (!entries) return remembered.get(object) ?? times;
  for (const entry of entries) {
    const part = partWrittenBy(entry);
    if (part) times[part] = Math.max(times[part], Date.parse(entry.time ?? '') || 0);
  }
  return times;
}

function partWrittenBy({ manager, operation, fieldsV1 = {} }: Entry): keyof WriteTimes | undefined {
  const hasSpec = Object.keys(fieldsV1).some((key) => key !== 'f:metadata' && key !== 'f:status');
  // Without a status subresource, a controller has one entry for its status and the defaults that it filled in.
  if ('f:status' in fieldsV1 && !(hasSpec && operation === 'Apply')) return 'status';
  // An apply that removed the whole spec is left with only the labels.
  return hasSpec || (operation === 'Apply' && manager?.startsWith('kplan')) ? 'spec' : undefined;
}
