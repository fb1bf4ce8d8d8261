// A fleet is the Instances that a request selects, divided into waves. Preparing one writes nothing.
import { labelValue } from '../api/derived-name.ts';
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import { API_VERSION, Label } from '../api/labels.ts';
import { belongsTo } from '../instance/run-queue.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { ListQuery } from '../kube/view.ts';
import { InputError } from '../util/errors.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { type FleetContext, MemberWork } from './member-work.ts';
import { type FleetWork, type Member, MemberReader, reasonToSkip } from './members.ts';
import { SharedWatch } from './shared-watch.ts';
import type { FleetItem, FleetOutcome, FleetRunOptions } from './types.ts';
import { DEFAULT_WAVES, intoWaves, parseWaves, runWaves } from './waves.ts';

const DEFAULT_PARALLEL = 25;
const PARALLEL_READS = 16;
const MOST_LISTED = 10;

/** The Instances to work on. `query` is absent if the user named one Instance, which is then never skipped. */
export interface Selection {
  /** In the order of the waves. */
  instances: Instance[];
  query?: ListQuery;
}

function assertWork(work: FleetWork, { query }: Selection): void {
  const { maxFailures = 0, parallel = DEFAULT_PARALLEL } = work;
  if (!Number.isSafeInteger(maxFailures) || maxFailures < 0)
    throw new InputError('the number of failures to allow must be a whole number, 0 or more');
  if (!Number.isSafeInteger(parallel) || parallel < 1)
    throw new InputError('the number of Instances to work on at once must be a whole number, 1 or more');
  if (query && work.action === 'update' && work.regenerate?.length) {
    throw new InputError(
      'values are regenerated for one Instance at a time, because a fleet command that is run again would replace them again',
    );
  }
}

/** Lists the runs that can show earlier progress, by `namespace/instance`. */
async function earlierRuns(
  cluster: Cluster,
  work: FleetWork,
  namespace: string | undefined,
): Promise<Map<string, PlanRun[]>> {
  const plans = [work.check ?? [], work.action === 'trigger' ? work.plan : []].flat().map(labelValue);
  const labelSelector = `${Label.plan} in (${plans.join(',')})`;
  const query = { apiVersion: API_VERSION, kind: 'PlanRun', namespace, labelSelector };
  const byInstance = new Map<string, PlanRun[]>();
  for (const run of plans.length > 0 ? await cluster.list<PlanRun>(query) : []) {
    const key = `${run.metadata.namespace}/${run.spec.instance}`;
    byInstance.set(key, [...(byInstance.get(key) ?? []), run]);
  }
  return byInstance;
}

function nothingToDo(items: FleetItem[]): InputError {
  const messages = new Set(items.filter(({ state }) => state === 'failed').map(({ message }) => message));
  const [only] = messages;
  if (messages.size === 1 && only) return new InputError(only);
  const lines = items.map(({ namespace, instance, message }) => `  ${namespace}/${instance}: ${message}`);
  const more = lines.length > MOST_LISTED ? [`  and ${lines.length - MOST_LISTED} more`] : [];
  return new InputError(
    ['none of the selected Instances can take this request:', ...lines.slice(0, MOST_LISTED), ...more].join(
      '\n',
    ),
  );
}

/** Work on many Instances that has been checked, and can be run once. */
export class Fleet {
  private constructor(
    private readonly selection: Selection,
    private readonly context: Pick<FleetContext, 'work' | 'reader'> & { cluster: Cluster },
    /** One for each selected Instance, in order. */
    readonly items: FleetItem[],
    /** Those that are neither skipped nor refused. */
    readonly members: Member[],
  ) {}

  /** Throws InputError if no Instance can take the request. One that refuses it among others counts as failed. */
  static async prepare(
    cluster: Cluster,
    selection: Selection,
    work: FleetWork,
    signal?: AbortSignal,
  ): Promise<Fleet> {
    assertWork(work, selection);
    const sizes = parseWaves(work.waves ?? DEFAULT_WAVES);
    const { instances, query } = selection;
    const runs = await earlierRuns(
      cluster.with({ signal }),
      work,
      query ? query.namespace : cluster.namespace,
    );
    const reader = new MemberReader(cluster, work);
    const entries = await mapBounded(instances, PARALLEL_READS, async (instance) => {
      signal?.throwIfAborted();
      const { namespace, name } = instance.metadata;
      const item: FleetItem = { namespace, instance: name, state: 'notBegun' };
      const message = query && (reasonToSkip(instance, work) ?? (await reader.otherOperator(instance)));
      if (message) return { item: { ...item, state: 'skipped' as const, message } };
      const own = (runs.get(`${namespace}/${name}`) ?? []).filter((run) => belongsTo(instance, run));
      return { item, member: await reader.read(instance, own, item) };
    });
    const items = entries.map(({ item }) => item);
    const members = entries.flatMap(({ member }) => member ?? []);
    if (members.length === 0) throw nothingToDo(items);
    // Those that have passed keep their places, so that a command that is run again has the same waves.
    for (const [index, wave] of intoWaves(members, sizes).entries())
      for (const { item } of wave) item.wave = index + 1;
    return new Fleet(selection, { work, reader, cluster }, items, members);
  }

  async run(options: FleetRunOptions = {}): Promise<FleetOutcome> {
    const { items, members } = this;
    const { maxFailures = 0, parallel = DEFAULT_PARALLEL } = this.context.work;
    const { query } = this.selection;
    const watch = query && new SharedWatch(this.context.cluster, query);
    let failures = items.filter(({ state }) => state === 'failed').length;
    const mayBegin = (): boolean => failures <= maxFailures && !options.signal?.aborted;
    const context = { ...this.context, watch, options, mayBegin, onFailure: (): number => failures++ };
    const waves: Member[][] = [];
    for (const member of members) {
      const { wave, state } = member.item;
      if (wave && state === 'notBegun') (waves[wave] ??= []).push(member);
    }
    // An Instance may be suspended while it waits for its wave.
    const skippedLate: Instance[] = [];
    try {
      await runWaves(waves.filter(Boolean), { parallel, mayBegin }, async (member) => {
        const work = new MemberWork(member, context);
        await work.run();
        if (member.item.state === 'skipped') skippedLate.push(work.instance);
      });
    } finally {
      watch?.close();
    }
    return { state: this.stateOf(maxFailures, skippedLate), items };
  }

  private stateOf(maxFailures: number, skippedLate: Instance[]): FleetOutcome['state'] {
    const { items, selection, context } = this;
    if (items.filter(({ state }) => state === 'failed').length > maxFailures) return 'failed';
    const isLeft = ({ state, wave, rollback }: FleetItem): boolean =>
      state === 'unfinished' ||
      rollback?.state === 'unfinished' ||
      (state === 'notBegun' && wave !== undefined);
    const isOnlySuspended = (instance: Instance): boolean =>
      instance.spec.suspend === true &&
      !reasonToSkip({ ...instance, spec: { ...instance.spec, suspend: false } }, context.work);
    const hasSuspended =
      selection.query !== undefined && [...selection.instances, ...skippedLate].some(isOnlySuspended);
    return items.some(isLeft) || hasSuspended ? 'unfinished' : 'complete';
  }
}
