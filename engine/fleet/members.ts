// Works out, before anything is written, what a fleet's request means for each selected Instance.
import type { ChartValuesRequest } from '../api/charts.ts';
import { type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { Annotation, Label } from '../api/labels.ts';
import { parentOf } from '../api/parent.ts';
import { withSavedState } from '../instance/saved-state.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden } from '../kube/errors.ts';
import { type Change, type GivenValues, prepareUpdateOf, readGiven } from '../operations/changes/change.ts';
import { required, requirePackage } from '../operations/lookup.ts';
import { requestablePlan } from '../package/calls/internal-plans.ts';
import type { Package, Parameter } from '../package/package.ts';
import { splitSecrets } from '../parameters/given-secrets.ts';
import { resolveArguments } from '../parameters/plan-arguments.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { canonicalJson, type JsonObject, sameJson } from '../util/json.ts';
import { memoize } from '../util/memo.ts';
import { completedSince, hasPassedCheck, isInPlace, reasonNotReady } from './proof.ts';
import type { FleetItem, WavePolicy } from './types.ts';

/** Asks for new parameters and, with `package`, for an upgrade. */
export interface ChangeAction {
  action: 'update';
  package?: Package;
  parameters?: GivenValues;
  chartValues?: ChartValuesRequest;
  reset?: string[];
  regenerate?: string[];
  adopt?: boolean;
  serviceAccount?: string;
  rollbackOnFailure?: boolean;
}

/** Asks for a run of a plan. A run that began at `since` or later counts as this one. */
export interface TriggerAction {
  action: 'trigger';
  plan: string;
  args?: GivenValues;
  since?: Date;
}

/** Says what happens to every Instance of a fleet. */
export type FleetWork = (ChangeAction | TriggerAction) & WavePolicy & { clusterDomain?: string };

/** One Instance that the fleet is going to work on. */
export interface Member {
  item: FleetItem;
  /** The connection, in the Instance's namespace. */
  cluster: Cluster;
  /** As it was when the fleet was prepared. */
  instance: Instance;
  /** The given parameters or arguments, as this Instance's package reads them. */
  values: JsonObject;
  /** Absent for a trigger. */
  change?: Change;
  /** Its earlier runs of the check plan. */
  checks: PlanRun[];
  /** An earlier run of the triggered plan that counts as the requested one. It is COMPLETE or unfinished. */
  earlier?: PlanRun;
}

function operatorOf({ metadata, status }: Instance): string | undefined {
  return status?.target?.operator ?? metadata.labels?.[Label.operator];
}

export function reasonToSkip(instance: Instance, work: FleetWork): string | undefined {
  const { metadata, spec } = instance;
  if (metadata.deletionTimestamp) return 'it is being deleted';
  if (work.action === 'update') {
    const parent = parentOf(instance);
    if (parent) return `it is a child of Instance ${parent}, which sets its spec`;
    const operator = operatorOf(instance);
    if (work.package && operator && operator !== work.package.operator.name)
      return `it runs the operator ${operator}`;
  }
  // A new spec would be rolled out whenever the suspension ends, with no wave and no check.
  return spec.suspend ? 'it is suspended (spec.suspend)' : undefined;
}

/** Reads each package and the given values once, however many Instances share them. */
export class MemberReader {
  private readonly valuesFor = new Map<string, Promise<JsonObject>>();
  private readonly packageAt = memoize(Infinity, (key): Promise<Package> => {
    const [namespace = '', name = ''] = key.split('/');
    return requirePackage(this.cluster.inNamespace(namespace), name);
  });

  constructor(
    private readonly cluster: Cluster,
    private readonly work: FleetWork,
  ) {}

  /** Why an upgrade must skip an Instance that has no status yet, and whose operator only its package can tell. */
  async otherOperator(instance: Instance): Promise<string | undefined> {
    const { work } = this;
    if (work.action !== 'update' || !work.package || operatorOf(instance)) return undefined;
    try {
      const { name } = (await this.packageOf(instance)).operator;
      return name === work.package.operator.name ? undefined : `it runs the operator ${name}`;
    } catch (error) {
      if (!(error instanceof InputError) && !isForbidden(error)) throw error;
      return `its operator is not known: ${messageOf(error)}`;
    }
  }

  /** Returns undefined, and marks the item as failed, if this Instance cannot take the request. */
  async read(listed: Instance, runs: PlanRun[], item: FleetItem): Promise<Member | undefined> {
    const { work } = this;
    const instance = withSavedState(listed);
    const checks = runs.filter(({ spec }) => spec.plan === work.check);
    const base = { item, instance, checks, cluster: this.cluster.inNamespace(item.namespace) };
    try {
      const member =
        work.action === 'update'
          ? await this.withChange(base, work)
          : await this.withArguments(base, work, runs);
      if (this.hasPassed(member)) Object.assign(item, { state: 'passed', passedEarlier: true });
      return member;
    } catch (error) {
      if (!(error instanceof InputError) && !isForbidden(error)) throw error;
      Object.assign(item, { state: 'failed', message: messageOf(error) });
      return undefined;
    }
  }

  async withChange(base: Omit<Member, 'values'>, work: ChangeAction & FleetWork): Promise<Member> {
    const pkg = work.package ?? (await this.packageOf(base.instance));
    await this.assertCheck(base.cluster, pkg);
    const values = await this.values(work.parameters, pkg.parameters);
    const change = await prepareUpdateOf(base.cluster, base.instance, pkg, { ...work, parameters: values });
    return { ...base, values, change };
  }

  private async withArguments(
    base: Omit<Member, 'values'>,
    work: TriggerAction,
    runs: PlanRun[],
  ): Promise<Member> {
    const { cluster, instance } = base;
    const pkg = await this.packageOf(instance);
    await this.assertCheck(cluster, pkg);
    const declarations = requestablePlan(pkg, work.plan).parameters ?? [];
    const values = await this.values(work.args, declarations);
    const { plain, secrets } = splitSecrets(values, declarations);
    await assertArguments(cluster, declarations, { plain, secrets });
    const secretNames = Object.keys(secrets);
    const same = runs.filter(({ spec }) => {
      const stored = Object.entries(spec.args ?? {}).filter(([name]) => !secretNames.includes(name));
      return spec.plan === work.plan && sameJson(Object.fromEntries(stored), plain);
    });
    // An interrupted command leaves such a run. Secret arguments cannot be compared, so only `since` vouches for them.
    const unfinished = same.find(
      ({ metadata, status }) =>
        !isFinished(status?.state) &&
        (metadata.labels?.[Label.cause] === 'trigger' || metadata.annotations?.[Annotation.successorOf]) &&
        (secretNames.length === 0 ||
          Date.parse(metadata.creationTimestamp ?? '') >= (work.since?.getTime() ?? Infinity)),
    );
    return { ...base, values, earlier: unfinished ?? completedSince(same, work.since) };
  }

  private hasPassed({ instance, change, values, earlier, checks }: Member): boolean {
    const { work } = this;
    const { check } = work;
    // An update that asks for no change is there to put drifted objects back, and the status may not show those.
    const asksForNothing =
      work.action === 'update' && !work.package && !work.reset?.length && !work.chartValues;
    if (asksForNothing && Object.keys(values).length === 0) return false;
    const isDone = change
      ? isInPlace(change) && reasonNotReady(instance, undefined) === undefined
      : earlier?.status?.state === 'COMPLETE';
    return isDone && (check === undefined || hasPassedCheck(instance, checks, check, earlier));
  }

  private async assertCheck(cluster: Cluster, pkg: Package): Promise<void> {
    const { check } = this.work;
    if (check === undefined) return;
    await assertArguments(cluster, requestablePlan(pkg, check).parameters ?? [], {
      plain: {},
      secrets: {},
    }).catch((error: unknown) => {
      throw new InputError(`plan ${check} cannot be the check: ${messageOf(error)}`);
    });
  }

  private packageOf({ metadata, spec }: Instance): Promise<Package> {
    return this.packageAt(`${metadata.namespace}/${spec.operatorVersion}`);
  }

  private values(given: GivenValues | undefined, declarations: Parameter[]): Promise<JsonObject> {
    const key = canonicalJson(declarations);
    const values = this.valuesFor.get(key) ?? readGiven(given, declarations);
    this.valuesFor.set(key, values);
    return values;
  }
}

async function assertArguments(
  cluster: Cluster,
  declarations: Parameter[],
  given: { plain: JsonObject; secrets: JsonObject },
): Promise<void> {
  await required(resolveArguments(cluster, cluster.namespace, declarations, given)).catch(
    (error: unknown) => {
      // The executor checks the arguments again, with the Instance's rights.
      if (!isForbidden(error)) throw error;
    },
  );
}
