// All that the checker goes by. Nothing in this folder imports from the engine, whose work it judges.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Plans } from '../plans.ts';

export interface RunStatus {
  state?: string;
  message?: string;
  inputs?: { generation?: number; values: { operatorVersion: string; parameters: Record<string, number> } };
  /** Its steps, with those of called plans and of `undo`. */
  steps?: { name: string; state?: string; attempt?: number }[];
  /** It was stopped, and none of its own finally steps has begun. */
  stoppedEarly?: boolean;
  /** The run that has preempted it. */
  pausedBy?: string;
}

export interface RunSpec {
  plan: string;
  /** The trigger that made it. */
  trigger?: string;
  cancel?: string;
  /** The UID of its Instance. */
  owner?: string;
}

/** A write that the API server accepted, or the start or the end of a command. */
export interface Write {
  /** When it arrived, in milliseconds. What a write caused always arrives later. */
  at: number;
  /** When the server had answered it. */
  answeredAt?: number;
  by: 'kplan' | 'user' | 'kubernetes';
  verb: 'create' | 'update' | 'delete';
  resource: string;
  name: string;
  uid?: string;
  /** From the object's annotations. */
  run?: string;
  task?: string;
  item?: string;
  foreign?: boolean;
  /** The user has changed what kplan applied. */
  edited?: boolean;
  data?: Record<string, string>;
  /** What the status of a pod, Job, ReplicaSet or Gadget says. */
  outcome?: 'succeeded' | 'failed';
  /** It has a status only if the status was written. Another write may show one that arrived after it. */
  planRun?: RunStatus & RunSpec;
  /** An Instance's `state`. The logs have an entry for each Remember, and each trigger counts its repairs. */
  state?: { log?: string; urgentLog?: string; urgent?: number; routine?: number };
}

/** The objects at a moment when the Instance had nothing left to do. */
export interface Checkpoint {
  at: number;
  /** What the user last asked for. */
  wanted: { A: number; B: number; version: number };
  generation: number;
  failedRun?: string;
}

/** The life of one Instance. */
export interface Story {
  name: string;
  plans: Plans;
  writes: Write[];
  checkpoints: Checkpoint[];
  /** The state in which it stood still, if it did. */
  stuck?: string;
  /** The objects that an executor said it could not prune. */
  pruningPutOff?: string[];
  /** From each backup until the restored Instance was at rest. The user asks for nothing meanwhile. */
  restores?: { from: number; to: number }[];
  uninstalledAt?: number;
  /** At the very end: its objects that have no owner to be collected with, and its runs in progress. */
  leftObjects: string[];
  leftRuns: string[];
}

export type Defect =
  | 'false COMPLETE'
  | 'second Job'
  | 'broken order'
  | 'lost change'
  | 'a wanted object was deleted'
  | 'ran twice'
  | 'foreign object touched'
  | 'run left hanging'
  | 'wrong undo'
  | 'wrong firing'
  | 'wrong preemption'
  | 'lost state';

export interface Finding {
  defect: Defect;
  detail: string;
}

const judged = [
  'configmaps',
  'jobs',
  'pods',
  'deployments',
  'replicasets',
  'gadgets',
  'planruns',
  'instances',
];

export const storyNameOf = (name: string) => /^s\d+/.exec(name)?.[0];

function gadgetOutcome(generation: number, status): Write['outcome'] {
  if (status?.observedGeneration !== generation) return undefined;
  return status.phase === 'Running' ? 'succeeded' : 'failed';
}

/** Both a pod and its owner count, because a killed server may not have logged one of the two. */
function outcomeOf(resource: string, { metadata, spec, status }): Write['outcome'] {
  if (resource === 'gadgets') return gadgetOutcome(metadata.generation, status);
  if (resource === 'replicasets') return status?.readyReplicas > 0 ? 'succeeded' : undefined;
  const held = (status?.conditions ?? []).filter((each) => each.status === 'True').map(({ type }) => type);
  const says = (...words: string[]) => words.some((word) => held.includes(word) || status?.phase === word);
  if (spec?.restartPolicy === 'Always') return says('Ready') ? 'succeeded' : undefined;
  if (says('Succeeded', 'Complete', 'SuccessCriteriaMet')) return 'succeeded';
  return says('Failed', 'FailureTarget') ? 'failed' : undefined;
}

function stepsIn(node): NonNullable<RunStatus['steps']> {
  if (typeof node !== 'object' || node === null) return [];
  const { name, state, attempt, tasks } = node;
  return [...(tasks ? [{ name, state, attempt }] : []), ...Object.values(node).flatMap(stepsIn)];
}

function planRunOf({ metadata, spec }, status): Write['planRun'] {
  const { plan, trigger, cancel } = spec;
  const asked = { plan, trigger: trigger?.name, cancel, owner: metadata.ownerReferences?.[0]?.uid };
  if (!status) return asked;
  const { state, message, inputs, stop, pause, finally: last = [] } = status;
  const stoppedEarly = Boolean(stop) && last.every((step) => step.state === 'PENDING');
  return { ...asked, state, message, inputs, steps: stepsIn(status), stoppedEarly, pausedBy: pause?.by };
}

function contentOf({ resource, subresource }, object) {
  const status = subresource === 'status' ? object.status : undefined;
  const notes = { ...object.spec?.template?.metadata?.annotations, ...object.metadata.annotations };
  return {
    uid: object.metadata.uid,
    run: notes['soak/run'],
    task: notes['soak/task'],
    item: notes['soak/item'],
    foreign: 'soak/foreign' in notes,
    edited: object.data?.A === 'edited' || (resource === 'deployments' && object.spec.replicas === 0),
    data: object.data,
    outcome: outcomeOf(resource, object),
    planRun: resource === 'planruns' ? planRunOf(object, status) : undefined,
    // A restored Instance has no target until its status is back.
    state: resource === 'instances' && status?.target ? (status.state ?? {}) : undefined,
  };
}

function authorOf({ userAgent, user }): Write['by'] {
  if (userAgent === 'kplan') return 'kplan';
  return user.username === 'admin' ? 'user' : 'kubernetes';
}

// Date.parse drops the microseconds.
const millisecondsOf = (time: string) => Date.parse(time) + Number(time.slice(23, 26)) / 1000;

/** Before a delete, kplan moves the object's version with a patch that changes none of its content. */
function isEmptyPatch(event) {
  return event.verb === 'patch' && authorOf(event) === 'kplan' && !event.requestObject?.kind;
}

function writeOf(event): Write | undefined {
  const { objectRef, responseStatus, responseObject, requestReceivedTimestamp: time } = event;
  if (!judged.includes(objectRef?.resource) || !(responseStatus?.code < 300)) return undefined;
  if (event.requestURI.includes('dryRun') || isEmptyPatch(event)) return undefined;
  // The garbage collector asks for the metadata alone.
  const object = ['Status', 'PartialObjectMetadata'].includes(responseObject?.kind)
    ? undefined
    : responseObject;
  const change = responseStatus.code === 201 ? 'create' : 'update';
  return {
    at: millisecondsOf(time),
    answeredAt: millisecondsOf(event.stageTimestamp),
    by: authorOf(event),
    verb: event.verb === 'delete' ? 'delete' : change,
    resource: objectRef.resource,
    name: object?.metadata.name ?? objectRef.name ?? '',
    ...(object && contentOf(objectRef, object)),
  };
}

/** The starts and ends of commands in a pod's log. */
export function commandsIn(log: string): Write[] {
  return (log.match(/.+/g) ?? []).map((line) => {
    const [event, seconds, pid, instance, run, task, item = ''] = line.split(' ');
    if (!Number(seconds) || !task) throw new Error(`a command wrote a line that cannot be read: ${line}`);
    const common = {
      at: Number(seconds) * 1000,
      resource: 'commands',
      name: `${instance}-${pid}`,
      run,
      task,
      item,
    };
    return event === 'start'
      ? { ...common, by: 'kplan', verb: 'create' }
      : { ...common, by: 'kubernetes', verb: 'update', outcome: 'succeeded' };
  });
}

export async function readAuditLog(file: string) {
  const writes: Write[] = [];
  for await (const line of createInterface({ input: createReadStream(file) })) {
    // A server that is killed may leave half a line, and the next one goes on after it.
    const entry = line.slice(line.lastIndexOf('{"kind":"Event","apiVersion":"audit.k8s.io'));
    if (!entry.includes('"level":"RequestResponse"') || !entry.endsWith('}')) continue;
    const write = writeOf(JSON.parse(entry));
    if (write) writes.push(write);
  }
  return writes;
}
