// Keeps the triggers of one Instance active. It works beside the Instance's worker, so a run does not hold it up.
import { shortHash } from '../../api/derived-name.ts';
import { type InstanceName, instanceRef } from '../../api/instance-name.ts';
import type { Firing, Instance, PlanRun } from '../../api/kplan-objects.ts';
import type { Executor } from '../../executor/executor.ts';
import type { EventOf } from '../../instance/events.ts';
import type { Package } from '../../package/package.ts';
import { createRun } from '../../records/runs.ts';
import { isChanging, triggersInEffect, whyNotActive } from '../../triggers/in-effect.ts';
import { firingName, triggersChecked } from '../../triggers/pacing.ts';
import { targetPackage, type RenderedTrigger } from '../../triggers/render.ts';
import { backOff, pause } from '../../util/abort.ts';
import { canonicalJson, sameJson } from '../../util/json.ts';
import { Activity } from '../activity.ts';
import type { LeaderSession } from '../leader-session.ts';
import { userOf } from '../records.ts';
import { type Job, Priority } from '../work-queue.ts';
import { ProbeSensor, type Sensor, type SensorOwner, WatchSensor } from './sensors.ts';
import { type MonitorDeps, TriggerMonitor } from './trigger-monitor.ts';

/** What the triggers need from the Instance's worker. */
export interface TriggerHost {
  readonly which: InstanceName;
  readonly instance: Instance | undefined;
  readonly runs: PlanRun[];
  executor(activity: Activity): Executor;
  /** A trigger has created this run. */
  fired(run: PlanRun): void;
  /** `unstored` may have something new. */
  triggersChanged(): void;
}

/** For this many milliseconds, the answer to a create is as good as a read. */
const FRESH_FOR = 100;

/** A hash of everything in an Instance that its triggers depend on. */
function inputsOf(instance: Instance): string {
  const { target, previous, state } = instance.status ?? {};
  const flags = [whyNotActive(instance), isChanging(instance)];
  const parts = { uid: instance.metadata.uid, user: userOf(instance), flags, target, previous, state };
  return shortHash([canonicalJson(parts)], 16);
}

/** As a job of the queue, it renders the triggers again after their inputs have changed. */
export class InstanceTriggers implements Job, MonitorDeps {
  /** Absent until the package has been read. */
  private monitors?: TriggerMonitor[];
  private wantedInputs = '';
  private armedInputs = '';
  private created?: { name: string; at: number; answer: Promise<PlanRun> };
  private failures = 0;
  private retry?: NodeJS.Timeout;
  private isClosed = false;

  constructor(
    private readonly host: TriggerHost,
    private readonly session: LeaderSession,
  ) {}

  /** Call it after each change of the Instance. `recheck` says that its account or its package has changed. */
  sawInstance(instance: Instance, { recheck = false } = {}): void {
    const inputs = inputsOf(instance);
    if (recheck || inputs !== this.wantedInputs)
      this.session.queue.add(this, this.monitors?.length ? Priority.trigger : Priority.change);
    this.wantedInputs = inputs;
    this.sawRuns();
  }

  sawRuns(): void {
    const { instance, runs } = this.host;
    if (instance && !this.isClosed) for (const monitor of this.monitors ?? []) monitor.sync(instance, runs);
  }

  /** Returns the event that brings the Instance's status up to date, or undefined if it is. */
  unstored({ metadata, status }: Instance): EventOf<'TriggersChecked'> | undefined {
    if (!this.monitors || metadata.deletionTimestamp) return undefined;
    const event = triggersChecked(this.monitors.map(({ record }) => record));
    return sameJson(event.triggers, status?.triggers) ? undefined : event;
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.retry);
    for (const monitor of this.monitors ?? []) monitor.stop();
  }

  async run(leave: () => void): Promise<void> {
    const { session, wantedInputs } = this;
    const { instance } = this.host;
    if (!instance || this.isClosed) return;
    clearTimeout(this.retry);
    const activity = new Activity(leave);
    try {
      await this.arm(instance, this.host.executor(activity));
      this.armedInputs = wantedInputs;
      this.failures = 0;
    } catch (error) {
      if (this.isClosed) return;
      for (const monitor of this.monitors ?? []) monitor.disarm(error);
      const again = (): void => session.queue.add(this, Priority.change);
      this.retry = setTimeout(again, backOff(++this.failures, 200, 30_000)).unref();
    } finally {
      activity.end();
    }
    this.sawRuns();
    if (this.unstored(instance)) this.host.triggersChanged();
  }

  private async arm(instance: Instance, executor: Executor): Promise<void> {
    const pkg = await targetPackage(instance, executor);
    if (this.isClosed) return;
    const monitors = this.keepMonitors(instance, pkg);
    if (monitors.length === 0 || whyNotActive(instance))
      return monitors.forEach((monitor) => monitor.disarm());
    const { session } = this;
    const cluster = (await executor.actAs(instance)).with({ signal: session.signal, onCall: () => {} });
    const inEffect = await triggersInEffect(instance, pkg, { executor, cluster });
    if (this.isClosed) return;
    for (const monitor of monitors) {
      const { trigger, error, off } = inEffect.get(monitor.record.name) ?? {};
      monitor.record = { ...monitor.record, off };
      if (trigger) monitor.arm({ trigger, tenant: { cluster, user: userOf(instance) } });
      else monitor.disarm(error);
    }
  }

  /** Keeps one monitor for each of the package's triggers. A new one goes on from the stored record. */
  private keepMonitors({ status }: Instance, pkg: Package): TriggerMonitor[] {
    const earlier = this.monitors ?? [];
    const monitors = (pkg.operator.triggers ?? []).map(
      ({ name }) =>
        earlier.find(({ record }) => record.name === name) ??
        new TriggerMonitor(status?.triggers?.find((record) => record.name === name) ?? { name }, this),
    );
    for (const monitor of earlier) if (!monitors.includes(monitor)) monitor.stop();
    return (this.monitors = monitors);
  }

  now(): number {
    return this.session.cluster.now();
  }

  openSensor(owner: SensorOwner): Sensor {
    const { source } = owner.trigger;
    return 'watch' in source
      ? new WatchSensor(owner, source.watch, this.session.targetWatches)
      : new ProbeSensor(owner, source.probe.every, this.session.probeSlots);
  }

  async isCurrent(): Promise<boolean> {
    const { armedInputs } = this;
    const live = await this.session.cluster.get<Instance>(instanceRef(this.host.which));
    return live !== undefined && inputsOf(live) === armedInputs;
  }

  async createRun({ declared, args }: RenderedTrigger, firing: Firing & { number: number }): Promise<void> {
    const { instance } = this.host;
    if (!instance) return;
    const { plan } = declared;
    const name = firingName(instance, firing.name, plan, firing.number);
    const wanted = { name, plan, args, cause: 'firing', trigger: firing } as const;
    // The watch may show the run, and so start it, before the server's answer arrives.
    this.created = { name, at: performance.now(), answer: createRun(this.session.cluster, instance, wanted) };
    const run = await this.created.answer;
    if (this.isClosed) return;
    this.host.fired(run);
    this.session.reporter.fired(instance, run);
  }

  /** Returns the run of the latest firing, if the server's answer is still fresh and the watch has shown no change. */
  async takeNewRun(name: string): Promise<PlanRun | undefined> {
    const { created } = this;
    if (created?.name !== name) return undefined;
    this.created = undefined;
    const remaining = created.at + FRESH_FOR - performance.now();
    if (remaining <= 0) return undefined;
    const run = await Promise.race([created.answer.catch(() => {}), pause(remaining, [])]);
    const version = run?.metadata.resourceVersion;
    const isUnchanged = this.host.runs.some(({ metadata }) => metadata.resourceVersion === version);
    // An executor edits the run that it is given, and the worker keeps this one.
    return run && isUnchanged ? structuredClone(run) : undefined;
  }

  recordChanged(): void {
    this.host.triggersChanged();
  }
}
