// Streams the view of one Instance.
import { hasNewSpec } from '../../../engine/api/kplan-objects.ts';
import type { Instance, InstanceSnapshot, ObjectHealth } from '../../../engine/index.ts';
import type { DiffView, InstanceId, InstanceRow, Part, ScheduleView, TriggerView } from '../../api/views.ts';
import type { ServerContext } from '../context.ts';
import { diffViewOf } from '../views/diff.ts';
import { fieldsOf, planViewsOf } from '../views/fields.ts';
import { actionsOf, adviceOf, conditionsOf, hasWork, objectViewOf } from '../views/instance.ts';
import { rowOf } from '../views/row.ts';
import { historyOf } from '../views/history.ts';
import type { Packages } from './packages.ts';
import { Page } from './page.ts';
import { mapPart } from './reread.ts';
import type { Sink } from './sink.ts';

/** Until then the live objects differ from the spec because of the rollout, and that is no drift. */
function whyNoDrift(instance: Instance): string | undefined {
  const { previous, owed = [], activeRun, specError } = instance.status ?? {};
  if (instance.metadata.deletionTimestamp) return 'The Instance is being deleted.';
  if (!previous || owed.length > 0 || specError || hasNewSpec(instance))
    return 'Drift is shown once the spec is rolled out.';
  return activeRun ? 'Drift is shown once the active run has ended.' : undefined;
}

class InstancePage extends Page {
  private objects: Part<ObjectHealth[]> = { state: 'loading' };
  private readonly triggers = this.part<TriggerView[]>();
  private readonly schedules = this.part<ScheduleView[]>();
  private readonly drift = this.part<DiffView>();
  private readonly childVersions = this.part<unknown>();

  async followObjects(): Promise<void> {
    const { client, clusterDomain } = this.deps.context;
    for await (const event of client.watchObjects(this.id, { signal: this.sink.signal, clusterDomain })) {
      this.objects =
        event.type === 'current'
          ? { state: 'ready', value: event.value }
          : { state: 'unavailable', message: event.error.message };
      this.changed();
    }
  }

  protected show(snapshot: InstanceSnapshot | undefined): void {
    if (!snapshot) {
      this.sink.replace({ type: 'instance', view: null });
      return this.sink.live();
    }
    const { instance, runs, children } = snapshot;
    const { context } = this.deps;
    this.readParts(snapshot);
    if (this.pkg.part.state === 'loading') return;
    const isServed = snapshot.hasExecutor === true || this.controller.value !== false;
    const view = {
      row: this.rowFor(instance, runs),
      appVersion: this.pkg.value?.appVersion,
      description: this.pkg.value?.description,
      conditions: conditionsOf(instance),
      advice: adviceOf(snapshot, isServed, context),
      state: Object.entries(instance.status?.state ?? {}).map(([key, value]) => ({
        key,
        value: JSON.stringify(value),
      })),
      children: children.map((child) => this.rowFor(child, [])),
      history: historyOf(runs),
      parameters: mapPart(this.pkg.part, (pkg) => fieldsOf(pkg, instance)),
      plans: mapPart(this.pkg.part, planViewsOf),
      objects: mapPart(this.objects, (objects) => objects.map(objectViewOf)),
      triggers: this.triggers.part,
      schedules: this.schedules.part,
      drift: this.driftOf(instance),
      hasController: this.controller.value,
      isStalled: !isServed && hasWork(snapshot),
      actions: context.readOnly ? [] : actionsOf(snapshot, isServed),
    };
    this.sink.replace({ type: 'instance', view });
    this.sink.live();
  }

  private rowFor(instance: Instance, runs: InstanceSnapshot['runs']): InstanceRow {
    const version = this.deps.packages.knownVersion(this.id.namespace, instance.spec.operatorVersion);
    return rowOf(instance, { runs, version, now: this.deps.context.client.now() });
  }

  private readParts({ instance: { metadata, spec, status = {} }, children }: InstanceSnapshot): void {
    const { id, sink } = this;
    const { context, packages } = this.deps;
    this.readPackage(spec.operatorVersion);
    this.readController();
    const versions = children.map((child) => child.spec.operatorVersion);
    this.childVersions.update(versions, () =>
      Promise.all(versions.map((name) => packages.readVersion(id.namespace, name))),
    );
    const common = [
      metadata.generation,
      status.target,
      status.previous,
      status.deleting,
      this.controller.value,
    ];
    this.triggers.update([common, status.triggers], () => context.client.listTriggers(id, sink));
    const isScheduled = (spec.schedules ?? []).length + (status.target?.schedules ?? []).length > 0;
    this.schedules.update(
      [common, status.scheduledPlans, status.planResults, isScheduled && this.tick],
      async () =>
        (isScheduled ? await context.client.listSchedules(id, sink) : []).map(
          ({ plan, cron, timeZone, nextRun, lastSuccess, lastFailure, problem }) => ({
            plan,
            cron,
            timeZone,
            nextRun,
            lastSuccess,
            lastFailure,
            problem: problem?.message,
          }),
        ),
    );
  }

  /** The diff costs a dry run of each object, so it is made again only when one of them has been edited. */
  private driftOf(instance: Instance): Part<DiffView> {
    const { objects } = this;
    const pkg = this.pkg.part;
    const message = whyNoDrift(instance);
    if (message || objects.state !== 'ready' || pkg.state !== 'ready') this.drift.forget();
    if (message) return { state: 'unavailable', message };
    if (objects.state !== 'ready') return objects;
    if (pkg.state !== 'ready') return pkg;
    const { client, clusterDomain } = this.deps.context;
    const { revision, state } = instance.status ?? {};
    const editions = objects.value.map(({ edition }) => edition);
    this.drift.update([instance.metadata.generation, revision, state, editions], async () =>
      diffViewOf(await client.diff(this.id, { signal: this.sink.signal, clusterDomain }), pkg.value),
    );
    return this.drift.part;
  }
}

export async function feedInstance(
  { namespace, instance }: InstanceId,
  sink: Sink,
  deps: { context: ServerContext; packages: Packages },
): Promise<void> {
  const page = new InstancePage({ namespace, instance }, sink, deps);
  await Promise.all([page.feed(), page.followObjects()]);
}
