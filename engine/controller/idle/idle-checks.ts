// What the controller does for an Instance that needs no run: schedules, sources, readiness and drift.
import type { Instance, InstanceStatus } from '../../api/kplan-objects.ts';
import { isRolledOut, rolloutReadiness, setCondition, setReadiness } from '../../instance/conditions.ts';
import type { Executor } from '../../executor/executor.ts';
import { beginRevision } from '../../instance/owed-plans.ts';
import { belongsTo, newestFirst } from '../../instance/run-queue.ts';
import { createRun } from '../../records/runs.ts';
import { packageFor } from '../../records/package-copies.ts';
import { isTransient } from '../../kube/errors.ts';
import { isRetryable } from '../../kube/retry.ts';
import { sourceOf } from '../../parameters/value-from.ts';
import { backOff } from '../../util/abort.ts';
import { InputError } from '../../util/errors.ts';
import { sameJson } from '../../util/json.ts';
import { userOf } from '../records.ts';
import { describeDrift, describeHealth, repairPlan } from './conclusions.ts';
import { rulesBetweenRuns } from './health-rules.ts';
import { type Finding, inspect, withoutSecrets } from './inspect.ts';
import { Safeguards } from './safeguards.ts';
import { dueRunsOf } from './schedules.ts';
import { Subscriptions, type TenantWatches, type Watcher } from './tenant-watches.ts';

export interface IdleResult {
  /** As it was written, if it was. */
  written?: Instance;
  /** When to look again, though nothing has changed. */
  next?: number;
  /** The versions of its Secrets and ConfigMaps, if they are not those that were last checked. */
  sources?: string;
  /** Something could not be seen, and no watch is sure to tell when it can. */
  incomplete?: boolean;
}

const REPAIR_PAUSE = { first: 4000, most: 3_600_000 };
// After this long without drift, repairs are prompt again.
const CALM = 600_000;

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
    return this.subscriptions.afresh(async () => {
      const { versions: sources, watched } = await this.readSources(instance, executor);
      if (sources !== undefined && sources !== this.checkedSources) return { sources };
      const guarded = await this.safeguards.renew(instance, executor);
      const rest = await this.runChecks(instance, executor, { surveys: true });
      return { ...rest, incomplete: rest.incomplete || !watched || !guarded };
    });
  }

  /** For when its sources cannot be read: backups must not stop because a Secret is missing. */
  async keepSchedules(instance: Instance, executor: Executor): Promise<void> {
    await this.runChecks(instance, executor, { surveys: false });
  }

  private async runChecks(
    instance: Instance,
    executor: Executor,
    { surveys }: { surveys: boolean },
  ): Promise<IdleResult> {
    const status = structuredClone(instance.status ?? {});
    // Schedules must go on while the package cannot be read; the survey reports that.
    const pkg = instance.spec.schedules?.length
      ? await packageFor(executor, instance, instance.spec.operatorVersion).catch(() => undefined)
      : undefined;
    const { due, next } = dueRunsOf(instance, status, executor.cluster.now(), pkg);
    const rest = surveys && isRolledOut(status) ? await this.survey(instance, status, executor) : {};
    for (const run of due) await createRun(executor.cluster, instance, run);
    const unchanged = sameJson(status, instance.status ?? {});
    return {
      ...rest,
      written: unchanged
        ? undefined
        : await executor.cluster.replaceStatus<Instance>({ ...instance, status }),
      next: rest.next === undefined ? next : Math.min(rest.next, next ?? Infinity),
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

  private async survey(instance: Instance, status: InstanceStatus, executor: Executor): Promise<IdleResult> {
    const now = executor.cluster.now();
    const findings = await this.findings(instance, executor);
    describeHealth(status, findings, now);
    const errors = findings.flatMap(({ error }) => error ?? []);
    const unexpected = errors.find((error) => !isRetryable(error) && !(error instanceof InputError));
    if (unexpected) throw unexpected;
    if (instance.spec.drift === 'ignore') setCondition(status, 'Drifted', undefined, now);
    // A hiccup of the server is not worth a write to every Instance.
    else if (!errors.some(isTransient) || findings.some(({ drift }) => drift))
      describeDrift(status, findings, now);
    const drifted = findings.filter((finding): finding is Finding => finding.drift !== undefined);
    const next = drifted.length > 0 ? await this.repair(instance, status, drifted, executor) : undefined;
    return { next, incomplete: errors.length > 0 };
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

  /** Owes the plan that applies the objects again. Returns when to ask again, if it is too soon. */
  private async repair(
    instance: Instance,
    status: InstanceStatus,
    drifted: Finding[],
    executor: Executor,
  ): Promise<number | undefined> {
    const { metadata, spec } = instance;
    if (spec.drift !== 'repair' || spec.suspend) return undefined;
    const [last] = newestFirst((await executor.runsOf(metadata)).filter((run) => belongsTo(instance, run)));
    if (last && last.status?.state !== 'COMPLETE') return undefined;
    const now = executor.cluster.now();
    const { count = 0, notBefore = 0 } = this.repairs ?? {};
    if (now < notBefore) return notBefore;
    // If the plan cannot mend it, or someone keeps undoing the repair, runs must not flood the cluster.
    const attempt = now - notBefore > CALM ? 1 : count + 1;
    this.repairs = {
      count: attempt,
      notBefore: now + backOff(attempt, REPAIR_PAUSE.first, REPAIR_PAUSE.most),
    };
    const pkg = await packageFor(executor, instance, spec.operatorVersion);
    const templates = drifted.map(({ entry }) => entry.template);
    beginRevision(status, [repairPlan(pkg, templates)]);
    setReadiness(status, rolloutReadiness(status), now);
    return undefined;
  }
}
