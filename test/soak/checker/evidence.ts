// All that the checker goes by. Nothing in this folder imports from the engine, whose work it judges.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Plans } from '../plans.ts';

export interface RunStatus {
  state?: string;
  message?: string;
  inputs?: { generation?: number; values: { operatorVersion: string; parameters: Record<string, number> } };
  phases?: { steps: { name: string; attempt?: number }[] }[];
  finally?: { name: string; attempt?: number }[];
}

/** A write that the API server accepted. */
export interface Write {
  /** When it arrived, in milliseconds. What a write caused always arrives later. */
  at: number;
  by: 'kplan' | 'user' | 'kubernetes';
  verb: 'create' | 'update' | 'delete';
  resource: string;
  name: string;
  /** From the object's annotations. */
  run?: string;
  task?: string;
  item?: string;
  foreign?: boolean;
  data?: Record<string, string>;
  /** What the status of a pod, Job or ReplicaSet says. */
  outcome?: 'succeeded' | 'failed';
  planRun?: RunStatus & { plan: string };
  /** It was on its way when its sender gave it up, died or was paused. docs/runs.md says that it may arrive. */
  late?: boolean;
}

/** The objects at a moment when the Instance had nothing left to do. */
export interface Checkpoint {
  at: number;
  /** What the user last asked for. */
  wanted: { A: number; B: number; version: number };
  generation: number;
  failedRun?: string;
  hasDropped: boolean;
}

/** The life of one Instance. */
export interface Story {
  name: string;
  plans: Plans;
  writes: Write[];
  checkpoints: Checkpoint[];
  /** The state in which it stood still, if it did. */
  stuck?: string;
  /** An executor said that it could not prune. */
  pruningPutOff?: boolean;
  /** At the very end: its objects that have no owner to be collected with, and its runs in progress. */
  leftObjects: string[];
  leftRuns: string[];
}

export type Defect =
  | 'false COMPLETE'
  | 'second Job'
  | 'broken order'
  | 'lost change'
  | 'foreign object touched'
  | 'run left hanging';

export interface Finding {
  defect: Defect;
  detail: string;
}

/** A request to `path` that reached the server between these times is late. */
export interface LateRequest {
  path: string;
  from: number;
  to: number;
}

const judged = ['configmaps', 'jobs', 'pods', 'deployments', 'replicasets', 'planruns'];

export const storyNameOf = (name: string) => /^s\d+/.exec(name)?.[0];

/** Both a pod and its owner count, because a killed server may not have logged one of the two. */
function outcomeOf(resource: string, { spec, status }): Write['outcome'] {
  if (resource === 'replicasets') return status?.readyReplicas > 0 ? 'succeeded' : undefined;
  const held = (status?.conditions ?? []).filter((each) => each.status === 'True').map(({ type }) => type);
  const says = (...words: string[]) => words.some((word) => held.includes(word) || status?.phase === word);
  if (spec?.restartPolicy === 'Always') return says('Ready') ? 'succeeded' : undefined;
  if (says('Succeeded', 'Complete', 'SuccessCriteriaMet')) return 'succeeded';
  return says('Failed', 'FailureTarget') ? 'failed' : undefined;
}

function planRunOf({ spec, status = {} as RunStatus }): Write['planRun'] {
  const attempts = (steps: RunStatus['finally'] = []) =>
    steps.map(({ name, attempt }) => ({ name, attempt }));
  const { state, message, inputs, phases = [] } = status;
  const slim = phases.map(({ steps }) => ({ steps: attempts(steps) }));
  return { plan: spec.plan, state, message, inputs, phases: slim, finally: attempts(status.finally) };
}

function contentOf(resource: string, object) {
  const notes = { ...object.spec?.template?.metadata?.annotations, ...object.metadata.annotations };
  return {
    run: notes['soak/run'],
    task: notes['soak/task'],
    item: notes['soak/item'],
    foreign: 'soak/foreign' in notes,
    data: object.data,
    outcome: outcomeOf(resource, object),
    planRun: resource === 'planruns' ? planRunOf(object) : undefined,
  };
}

function authorOf({ userAgent, user }): Write['by'] {
  if (userAgent === 'kplan') return 'kplan';
  return user.username === 'admin' ? 'user' : 'kubernetes';
}

function writeOf(event): Write | undefined {
  const { objectRef, responseStatus, responseObject, requestReceivedTimestamp: time } = event;
  if (!judged.includes(objectRef?.resource) || !(responseStatus?.code < 300)) return undefined;
  if (event.requestURI.includes('dryRun')) return undefined;
  const object = responseObject?.kind === 'Status' ? undefined : responseObject;
  const change = responseStatus.code === 201 ? 'create' : 'update';
  return {
    // Date.parse drops the microseconds.
    at: Date.parse(time) + Number(time.slice(23, 26)) / 1000,
    by: authorOf(event),
    verb: event.verb === 'delete' ? 'delete' : change,
    resource: objectRef.resource,
    name: object?.metadata.name ?? objectRef.name ?? '',
    ...(object && contentOf(objectRef.resource, object)),
  };
}

/** The writes in an audit log, by story and in order. */
export async function readAuditLog(file: string, lateRequests: LateRequest[]) {
  const stories = new Map<string | undefined, Write[]>();
  for await (const line of createInterface({ input: createReadStream(file) })) {
    // A server that is killed may leave half a line, and the next one goes on after it.
    const entry = line.slice(line.lastIndexOf('{"kind":"Event","apiVersion":"audit.k8s.io'));
    if (!entry.includes('"level":"RequestResponse"') || !entry.endsWith('}')) continue;
    const event = JSON.parse(entry);
    const write = writeOf(event);
    if (!write) continue;
    const [path] = event.requestURI.split('?');
    write.late = lateRequests.some(
      (late) => late.path === path && late.from <= write.at && write.at <= late.to,
    );
    const story = storyNameOf(write.name);
    if (!stories.has(story)) stories.set(story, []);
    stories.get(story)!.push(write);
  }
  for (const writes of stories.values()) writes.sort((a, b) => a.at - b.at);
  return stories;
}
