// This module records and reads who asked for a change or a run. It is pure.
import { isJsonObject, type Json } from '../../util/json.ts';
import { hasNewSpec, type Instance, type PlanRun, type Requester } from '../kplan-objects.ts';
import type { KubeObject } from '../kube-object.ts';
import { Annotation, API_VERSION, Label } from '../labels.ts';

const WAYS: Requester['via'][] = [
  'command',
  'spec',
  'parent',
  'source',
  'drift',
  'deletion',
  'schedule',
  'renewal',
];

/** On an Instance, `generation` ties the annotation to one spec, so that it says nothing about a later edit. */
export function requesterAnnotation(requester: Requester, generation?: number): Record<string, string> {
  return { [Annotation.requestedBy]: JSON.stringify({ ...requester, generation }) };
}

/** Anyone who may write the object may write the annotation, so it is checked like any input. */
export function recordedRequester({ metadata }: KubeObject, generation?: number): Requester | undefined {
  let value: Json;
  try {
    value = JSON.parse(metadata.annotations?.[Annotation.requestedBy] ?? 'null') as Json;
  } catch {
    return undefined;
  }
  if (!isJsonObject(value) || value.generation !== generation) return undefined;
  const via = WAYS.find((each) => each === value.via);
  return via && { via, name: typeof value.name === 'string' ? value.name.slice(0, 256) : undefined };
}

/** Returns the field manager that last wrote the spec. Watched objects have no managedFields, and so give none. */
function managerOfSpec({ metadata }: KubeObject): string | undefined {
  const entries = (metadata.managedFields ?? []) as { manager?: string; time?: string; fieldsV1?: object }[];
  const writers = entries.filter(({ fieldsV1 = {} }) => 'f:spec' in fieldsV1);
  const latest = writers.filter(({ time = '' }) => writers.every((other) => (other.time ?? '') <= time));
  // The times have whole seconds. With two writers in one second, naming either would be a guess.
  return latest.length === 1 ? latest[0]?.manager : undefined;
}

/** Says who wrote the Instance's current spec. */
export function requesterOfSpec(instance: Instance): Requester {
  const { generation, labels, ownerReferences = [] } = instance.metadata;
  const recorded = recordedRequester(instance, generation);
  if (recorded) return recorded;
  const manager = managerOfSpec(instance);
  const owner = ownerReferences.find(
    ({ apiVersion, kind }) => apiVersion === API_VERSION && kind === 'Instance',
  );
  const parent = labels?.[Label.instance] ?? owner?.name;
  if (parent && manager === `kplan/${instance.metadata.namespace}/${parent}`)
    return { via: 'parent', name: parent };
  return { via: 'spec', name: manager };
}

/** Returns the annotation for a run of a plan that the Instance's rollout needs. */
export function rolloutAnnotation(instance: Instance): Record<string, string> {
  const { requestedBy } = instance.status ?? {};
  if (!requestedBy) return {};
  // The spec may have been read from a watch. The answer to a later write names its manager.
  const mayKnowMore = requestedBy.via === 'spec' && !requestedBy.name && !hasNewSpec(instance);
  return requesterAnnotation(mayKnowMore ? requesterOfSpec(instance) : requestedBy);
}

/** Says who asked for a run. For a run with no annotation, such as one of kplan 0.1.0, it says only what is certain. */
export function requesterOfRun(run: PlanRun): Requester | undefined {
  const recorded = recordedRequester(run);
  const cause = run.metadata.labels?.[Label.cause];
  if (cause === undefined) return { via: 'spec', name: managerOfSpec(run) };
  if (run.spec.trigger) return { via: 'trigger', name: run.spec.trigger.name };
  if (cause === 'schedule') return { via: 'schedule' };
  if (recorded) return recorded;
  if (cause === 'trigger') return { via: 'command' };
  return run.spec.plan === 'cleanup' ? { via: 'deletion' } : undefined;
}

/** Each text says how kplan knows, because a user's name and a field manager's prove different things. */
const REQUESTERS: Record<Requester['via'], (name: string | undefined) => string> = {
  command: (name) => (name ? `${name} (kplan command)` : 'a kplan command'),
  spec: (name) => (name ? `${name} (field manager)` : 'another client'),
  parent: (name) => (name ? `Instance ${name} (parent)` : 'its parent'),
  source: () => 'a changed Secret or ConfigMap',
  drift: () => 'drift repair',
  trigger: (name) => `trigger ${name}`,
  renewal: (name) => `renewal of ${name}`,
  deletion: () => "the Instance's deletion",
  schedule: () => 'a schedule',
};

export function askedBy(run: PlanRun): string {
  const requester = requesterOfRun(run);
  return requester ? REQUESTERS[requester.via](requester.name) : 'not recorded';
}
