// Names an Instance, and checks that a name can be used.
import { InputError } from '../util/errors.ts';
import type { ObjectRef } from './kube-object.ts';
import { API_VERSION } from './labels.ts';

/** Identifies an Instance in a cluster. */
export interface InstanceName {
  namespace: string;
  name: string;
}

export function instanceRef({ namespace, name }: InstanceName): ObjectRef {
  return { apiVersion: API_VERSION, kind: 'Instance', namespace, name };
}

/** The name becomes a label value, and part of the names of Services and pods. */
export function assertInstanceName(name: string): void {
  // A JavaScript caller may pass undefined, which the pattern would accept as the text "undefined".
  if (name && /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name)) return;
  throw new InputError(
    `${JSON.stringify(name)} cannot name an Instance: use at most 63 lower-case letters, digits and dashes, with no dash at either end`,
  );
}
