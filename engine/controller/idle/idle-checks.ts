// Checks an Instance that needs no run: its schedules, its Secrets and ConfigMaps, its health and its drift.
import { type Instance, isFinished, type PlanRun } from '../../api/kplan-objects.ts';
import type { Executor } from '../../executor/executor.ts';
import type { InstanceEvent } from '../../instance/events.ts';
import { repairPlan } from '../../instance/owed-plans.ts';
import { belongsTo, newestFirst } from '../../instance/run-queue.ts';
import { isRolledOut } from '../../instance/state.ts';
import { isRetryable } from '../../kube/retry.ts';
import { sourceOf } from '../../parameters/value-from.ts';
import { timestamp } from '../../plan/pass.ts';
import { storeEvents } from '../../records/instance-status.ts';
import { packageFor } from '../../records/package-copies.ts';
import { createRun } from '../../records/runs.ts';
import { backOff } from '../../util/abort.ts';
import { InputError } from '../../util/errors.ts';
import { userOf } from '../records.ts';
import { driftEvents, healthEvents } from './conclusions.ts';
import { rulesBetweenRuns } from '../../executor/health-rules.ts';
import { type Finding, inspect, withoutSecrets } from './inspect.ts';
import { renewalOf } from './renewal.ts';
import { Safeguards } from './safeguards.ts';
import { checkSchedules } from './schedules.ts';
import { Subscriptions, type TenantWatches, type Watcher } from './tenant-watches.ts';

/** What the checks found, and when they must run again. */
export interface IdleResult {
  /** The Instance as the server returned it, if its status was written. */
  written?: Instance;
  /** When to check again, even if nothing has changed. */
  next?: number;
  /** The versions of its Secrets and ConfigMaps, if they are not those that were last checked. */
  sources?: string;
  /** Something could not be seen, and no watch is sure to tell when it can. */
  incomplete?: boolean;
}

/** What a check of the objects found. The caller stores the events. */
type Survey = Pick<IdleResult, 'next' | 'incomplete'> & { events: InstanceEvent[] };

const REPAIR_PAUSE = { first: 4000, most: 3_600_000 };
// After this long without drift, the next repair starts at once again.
const REPAIR_PAUSE_RESET = 600_000;

/** The checks of one Instance, with the watches that they keep open. */
export class IdleChecks {
  /** The versions of the sources, as of the last time that the spec was read. */
  checkedSources = '';
  private readonly subscriptions: Subscriptions;
  private readonly safeguards: Safeguards;
  private following?: AbortController;
  private repairs?: { count: number; notBefore: number };

  constructor(
    watches: TenantWatches,
    private readonly watcher: Watcher,
  ) {
    this.subscriptions = new Subscriptions(watches, watcher);
    this.safeguards = new Safeguards(this.subscriptions);
  }

  close(): void {
    this.following?.abort();
    this.subscriptions.close();
  }

  look(instance: Instance, executor: Executor): Promise<IdleResult> {
    return this.subscriptions.replaceWith(async () => {
      const { versions, watched } = await this.readSources(instance, executor);
      const renewal = renewalOf(instance, executor.cluster.now());
      const sources = renewal.version ? `${versions},${renewal.version}` : versions;
      if (sources !== undefined && sources !== this.checkedSources) return { sources };
      const guarded = await this.safeguards.renew(instance, executor);
      const result = await this.runChecks(instance, executor, { surveys: true });
      const next = renewal.next === undefined ? result.next : Math.min(renewal.next, result.next ?? Infinity);
      return { ...result, next, incomplete: result.incomplete || !watched || !guarded };
    });
  }

  /** Checks only the schedules. Backups must not stop because a Secret is missing. */
  async keepSchedules(instance: Instance, executor: Executor): Promise<void> {
    await this.runChecks(instance, executor, { surveys: false });
  }

  private async runChecks(
    instance: Instance,
    executor: Executor,
    { surveys }: { surveys: boolean },
  ): Promise<IdleResult> {
    // Schedules must keep running while the package cannot be read. The survey reports that problem.
    const pkg = instance.spec.schedules?.length
      ? await packageFor(executor, instance, instance.spec.operatorVersion).catch(() => undefined)
      : undefined;
    const { cluster } = executor;
    const runs = await executor.runsOf(instance.metadata);
    const { due, next, checked } = checkSchedules(instance, cluster.now(), pkg, runs);
    const survey: Survey =
      surveys && isRolledOut(instance.status ?? {}) ? await this.survey(instance, executor) : { events: [] };
    for (const run of due) await createRun(cluster, instance, run);
    return {
      written: await storeEvents(cluster, instance, [checked, ...survey.events]),
      next: survey.next === undefined ? next : Math.min(survey.next, next ?? Infinity),
      incomplete: survey.incomplete,
    };
  }

  /** `versions` is absent if they cannot be read now. */
  private async readSources(
    instance: Instance,
    executor: Executor,
  ): Promise<{ versions?: string; watched: boolean }> {
    const { metadata, spec, status } = instance;
    const referred = Object.values(spec.parameters ?? {}).flatMap((value) => sourceOf(value) ?? []);
    const sources = [...referred, ...(status?.sources ?? [])];
    if (sources.length === 0) return { watched: true };
    const versions: string[] = [];
    let watched = true;
    try {
      const tenant = { cluster: await executor.actAs(instance), user: userOf(instance) };
      for (const { kind, name } of sources) {
        const ref = { apiVersion: 'v1', kind, namespace: metadata.namespace, name };
        const source = await this.subscriptions.readForeign(tenant, ref).catch(() => {
          watched = false;
          return tenant.cluster.get(ref);
        });
        versions.push(source?.metadata.resourceVersion ?? 'absent');
      }
    } catch (error) {
      if (isRetryable(error)) return { watched: false };
      throw error;
    }
    return { versions: versions.join(), watched };
  }

  private async survey(instance: Instance, executor: Executor): Promise<Survey> {
    const findings = await this.findings(instance, executor);
    const errors = findings.flatMap(({ error }) => error ?? []);
    const unexpected = errors.find((error) => !isRetryable(error) && !(error instanceof InputError));
    if (unexpected) throw unexpected;
    const drifted = findings.filter((finding): finding is Finding => finding.drift !== undefined);
    const { plan, next, heldBack } =
      drifted.length > 0 ? await this.chooseRepair(instance, drifted, executor) : {};
    const events = [
      ...healthEvents(findings),
      ...driftEvents(findings, { ignored: instance.spec.drift === 'ignore', heldBack }),
    ];
    if (plan) events.push({ type: 'RepairRequested', plan });
    return { events, next, incomplete: errors.length > 0 };
  }

  private async findings(instance: Instance, executor: Executor): Promise<Partial<Finding>[]> {
    this.following?.abort();
    const following = new AbortController();
    let findings: Partial<Finding>[];
    try {
      const cluster = (await executor.actAs(instance)).with({ signal: following.signal });
      const pkg = await packageFor(executor, instance, instance.spec.operatorVersion);
      findings = await inspect(instance, {
        tenant: { cluster, user: userOf(instance) },
        subscriptions: this.subscriptions,
        options: await rulesBetweenRuns(instance, pkg, { executor, tenant: cluster }),
        changed: () => this.watcher.changed(),
      });
      findings = await withoutSecrets(findings, instance, cluster);
    } catch (error) {
      findings = [{ error }];
    }
    this.following = findings.length > 0 ? following : undefined;
    return findings;
  }

  /** Returns the plan that applies the objects again, or why none may run now and when to ask again. */
  private async chooseRepair(
    instance: Instance,
    drifted: Finding[],
    executor: Executor,
  ): Promise<{ plan?: string; heldBack?: string; next?: number }> {
    const { metadata, spec } = instance;
    if (spec.drift !== 'repair') return {};
    if (spec.suspend) return { heldBack: 'the Instance is suspended' };
    // A firing that had healed did nothing, so it neither holds back a repair nor hides the run before it.
    const counts = (run: PlanRun): boolean => belongsTo(instance, run) && run.status?.state !== 'SKIPPED';
    const [last] = newestFirst((await executor.runsOf(metadata)).filter(counts));
    const state = last?.status?.state;
    if (last && state !== 'COMPLETE')
      return {
        heldBack: `its latest run ${last.metadata.name} is ${isFinished(state) ? state : 'not finished'}`,
      };
    const now = executor.cluster.now();
    const { count = 0, notBefore = 0 } = this.repairs ?? {};
    if (now < notBefore)
      return {
        heldBack: `the last repair did not last; the next is at ${timestamp(notBefore)}`,
        next: notBefore,
      };
    // If the plan cannot fix the drift, or someone keeps undoing the repair, runs must not flood the cluster.
    const attempt = now - notBefore > REPAIR_PAUSE_RESET ? 1 : count + 1;
    this.repairs = {
      count: attempt,
      notBefore: now + backOff(attempt, REPAIR_PAUSE.first, REPAIR_PAUSE.most),
    };
    const pkg = await packageFor(executor, instance, spec.operatorVersion);
    const templates = drifted.map(({ entry }) => entry.template);
    return { plan: repairPlan(pkg, templates) };
  }
}
