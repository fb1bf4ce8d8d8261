// Reports what the controller does and sees: in the log, in Events and in the counters.
import type { Logger } from 'pino';
import type { InstanceName } from '../../api/instance-name.ts';
import { type Instance, isFinished, type PlanRun } from '../../api/kplan-objects.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { isRetryable } from '../../kube/retry.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import { instanceKey, instanceOfRun, type WatchScope } from '../records.ts';
import type { Events, Occurrence } from './events.ts';
import type { Metrics } from './metrics.ts';

interface RunSeen {
  uid?: string;
  state: string;
  message?: string;
}

const RUN_EVENTS: Record<string, Omit<Occurrence, 'message'> | undefined> = {
  IN_PROGRESS: { type: 'Normal', reason: 'RunStarted' },
  AWAITING_APPROVAL: { type: 'Normal', reason: 'AwaitingApproval' },
  COMPLETE: { type: 'Normal', reason: 'RunComplete' },
  FAILED: { type: 'Warning', reason: 'RunFailed' },
  CANCELLED: { type: 'Warning', reason: 'RunCancelled' },
};

// A condition with one of these reasons gets a Warning Event. Failed runs have Events of their own.
const WARNING_REASONS = new Set([
  'Unhealthy',
  'InvalidSpec',
  'ChangedByOthers',
  'Unobservable',
  'InvalidSchedule',
  'CannotSee',
  'BackingOff',
]);

/** The Reporter remembers what it has reported, so that each change appears once. */
export class Reporter {
  /** The key is the Instance, because each has at most one active run. */
  private readonly runs = new Map<string, RunSeen>();
  private readonly errors = new Map<string, string>();

  constructor(
    private readonly log: Logger,
    private readonly events: Events,
    private readonly metrics: Metrics,
    private readonly hasBacklog: () => boolean,
  ) {}

  leaderState(scope: WatchScope, state: string, error: string | undefined): void {
    if (error) this.log.error(scope, error);
    else this.log.info(scope, state);
  }

  run(run: PlanRun, instance: Instance | undefined): void {
    const { state = 'PENDING', message } = run.status ?? {};
    const { name, namespace, uid } = run.metadata;
    const key = instanceKey(instanceOfRun(run));
    const last = this.lastSeen(key, uid);
    if (last?.state === state && last.message === message) return;
    this.runs.set(key, { uid, state, message });
    const text = `plan ${run.spec.plan} is ${state}${message ? `: ${message}` : ''}`;
    const fields = { namespace, instance: run.spec.instance, run: name, plan: run.spec.plan, state };
    this.log[state === 'FAILED' ? 'warn' : 'info'](fields, text);
    const event = this.eventFor(state);
    const isNew = last === undefined || (last.state !== state && state !== 'IN_PROGRESS');
    if (event && instance && isNew) this.events.emit(instance, { ...event, message: `run ${name}: ${text}` });
    if (isFinished(state)) this.finished(key, run);
  }

  note(instance: Instance, message: string): void {
    this.logAndEmit(instance, { type: 'Normal', reason: 'Noted', message });
  }

  warn(instance: Instance, reason: string, message: string): void {
    this.logAndEmit(instance, { type: 'Warning', reason, message });
  }

  fired(instance: Instance, { metadata, spec }: PlanRun): void {
    this.metrics.firings.inc();
    const message = `trigger ${spec.trigger?.name} created run ${metadata.name}: ${spec.trigger?.saw}`;
    const occurrence = { type: 'Normal', reason: 'TriggerFired', message } as const;
    this.logOnly(instance, occurrence);
    this.events.emit(instance, occurrence);
  }

  conditions(instance: Instance, previous: Instance | undefined): void {
    for (const type of ['Ready', 'Drifted', 'Scheduled', 'TriggersActive']) {
      const [now, before] = [conditionOf(instance.status, type), conditionOf(previous?.status, type)];
      if (!now || now.reason === before?.reason) continue;
      const { reason, message } = now;
      if (WARNING_REASONS.has(reason)) this.logAndEmit(instance, { type: 'Warning', reason, message });
      else if (WARNING_REASONS.has(before?.reason ?? ''))
        this.logAndEmit(instance, { type: 'Normal', reason, message });
    }
  }

  /** Logs an error in the work on an Instance, unless it repeats the last one. Pass undefined after a success. */
  trouble(which: InstanceName, error: unknown): void {
    const key = instanceKey(which);
    if (error === undefined) return void this.errors.delete(key);
    this.metrics.retries.inc();
    const message = messageOf(error);
    if (this.errors.get(key) === message) return;
    this.errors.set(key, message);
    const fields = { namespace: which.namespace, instance: which.name };
    if (isRetryable(error) || error instanceof InputError) this.log.warn(fields, message);
    else this.log.error({ ...fields, stack: error instanceof Error ? error.stack : undefined }, message);
  }

  /** An Event costs the server a write, so routine ones are left out while Instances wait for a worker. */
  private eventFor(state: string): (typeof RUN_EVENTS)[string] {
    const isRoutine = state === 'IN_PROGRESS' || state === 'COMPLETE';
    return isRoutine && this.hasBacklog() ? undefined : RUN_EVENTS[state];
  }

  private lastSeen(key: string, uid: string | undefined): RunSeen | undefined {
    const seen = this.runs.get(key);
    return seen?.uid === uid ? seen : undefined;
  }

  private finished(key: string, { status }: PlanRun): void {
    this.runs.delete(key);
    this.metrics.runs.inc({ state: status?.state });
    const milliseconds = Date.parse(status?.finishedAt ?? '') - Date.parse(status?.startedAt ?? '');
    if (milliseconds >= 0) this.metrics.runSeconds.observe(milliseconds / 1000);
  }

  private logAndEmit(instance: Instance, occurrence: Occurrence): void {
    this.logOnly(instance, occurrence);
    this.events.emit(instance, occurrence);
  }

  private logOnly(instance: Instance, { type, reason, message }: Occurrence): void {
    const { namespace, name } = instance.metadata;
    this.log[type === 'Warning' ? 'warn' : 'info']({ namespace, instance: name, reason }, message);
  }
}
