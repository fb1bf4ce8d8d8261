// Runs the test steps that need a cluster, through the same calls as the commands.
import { defaultInstanceName } from '../../api/derived-name.ts';
import type { PlanRun } from '../../api/kplan-objects.ts';
import type { KubeObject } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { applyChange } from '../../operations/changes/apply-change.ts';
import {
  type Change,
  type GivenValues,
  prepareInstall,
  prepareRollback,
  prepareUpdate,
} from '../../operations/changes/change.ts';
import type { Outcome, RunOptions } from '../../operations/outcome.ts';
import { triggerPlan } from '../../operations/trigger.ts';
import { uninstall } from '../../operations/uninstall/uninstall.ts';
import type { Package } from '../../package/package.ts';
import { loadPackage } from '../../sources/load.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import { isJsonObject, type JsonObject } from '../../util/json.ts';
import { handleApprovals } from './approvals.ts';
import type { StepEnding } from './assertions.ts';
import { checkLive, type Focus } from './live-checks.ts';
import { refusal, type StepResult, type Subject } from './step-result.ts';
import type { TestStep, ValuesAt } from './test-files.ts';

/** The options for the steps that run on a cluster. */
export interface ClusterTestOptions extends Pick<RunOptions, 'clusterDomain' | 'onRun'> {
  /** Values for each install of the operator under test. A step's own values override them. */
  parameters?: JsonObject;
  signal: AbortSignal;
}

type Action = (options: RunOptions) => Promise<Outcome>;

const NOTHING_RAN: StepEnding = { state: 'COMPLETE', message: '', plans: [] };

/** Returns a run's message, followed by the last output of its failed Jobs and commands. */
function describeRun({ status }: PlanRun): string[] {
  const steps = [...(status?.phases ?? []).flatMap((phase) => phase.steps), ...(status?.finally ?? [])];
  const open = steps.flatMap(({ tasks }) => tasks).filter(({ state }) => state !== 'COMPLETE');
  const jobs = (status?.jobs ?? []).filter(({ result }) => result === 'Failed');
  return [
    status?.message ?? '',
    ...new Set([...open, ...jobs].flatMap(({ log = [] }) => log.map((line) => `│ ${line}`))),
  ];
}

/** Runs the steps of one test in its namespace. */
export class ClusterSteps {
  private focus: Focus;

  constructor(
    private readonly cluster: Cluster,
    private readonly subject: Subject,
    private readonly options: ClusterTestOptions,
  ) {
    this.focus = { instance: defaultInstanceName(subject.package.operator), package: subject.package };
  }

  async take(step: TestStep, values: ValuesAt): Promise<StepResult> {
    const cluster = this.cluster.with({ signal: this.options.signal });
    for (const object of step.apply ?? []) await applyFixture(cluster, object);
    const action = await this.actionOf(step, values);
    const ending = action ? await this.perform(action, step).catch(refusal) : NOTHING_RAN;
    return { ...ending, check: (assertion) => checkLive(cluster, this.focus, assertion) };
  }

  /** Packages are read here, so that a broken package is not mistaken for the refusal that the step expects. */
  private async actionOf(step: TestStep, values: ValuesAt): Promise<Action | undefined> {
    const { cluster, subject } = this;
    const given =
      step.install ?? step.update ?? step.upgrade ?? step.rollback ?? step.trigger ?? step.uninstall;
    if (!given) return undefined;
    const reference = (step.install ?? step.upgrade)?.package;
    const pkg = reference === undefined ? subject.package : await loadPackage(reference, subject.folder);
    const instance = given.instance ?? defaultInstanceName(pkg.operator);
    if (instance !== this.focus.instance) this.focus = { instance, package: pkg };
    const { trigger, uninstall: removal } = step;
    const args: GivenValues = async (declarations) => values(['trigger', 'args'], declarations);
    if (trigger) return (options) => triggerPlan(cluster, { ...trigger, instance, args }, options);
    if (removal) return (options) => uninstall(cluster, { ...removal, instance }, options);
    return async (options) => {
      const change = await this.changeOf(step, values, instance, pkg);
      this.focus.package = change.package;
      return applyChange(cluster, change, options);
    };
  }

  private changeOf(
    { install, update, upgrade }: TestStep,
    values: ValuesAt,
    instance: string,
    pkg: Package,
  ): Promise<Change> {
    const { cluster, options, subject } = this;
    const { clusterDomain } = options;
    if (install) {
      const shared = pkg.operator.name === subject.package.operator.name ? options.parameters : {};
      return prepareInstall(cluster, pkg, {
        instance,
        clusterDomain,
        parameters: { ...shared, ...values(['install', 'parameters'], pkg.parameters) },
      });
    }
    const parameters: GivenValues = async (declarations) =>
      values([update ? 'update' : 'upgrade', 'parameters'], declarations);
    if (update) return prepareUpdate(cluster, instance, { ...update, parameters, clusterDomain });
    if (upgrade)
      return prepareUpdate(cluster, instance, { ...upgrade, parameters, package: pkg, clusterDomain });
    return prepareRollback(cluster, instance, { clusterDomain });
  }

  private async perform(action: Action, step: TestStep): Promise<StepEnding> {
    const { clusterDomain, onRun } = this.options;
    const approvals = handleApprovals(this.cluster, step.approve === true);
    const signal = AbortSignal.any([this.options.signal, approvals.signal]);
    const { state, message, runs } = await action({
      local: true,
      clusterDomain,
      signal,
      onRun: (run) => {
        onRun?.(run);
        approvals.see(run);
      },
    });
    const last = runs.at(-1);
    for (const run of runs) onRun?.(run);
    this.focus.run = last ?? this.focus.run;
    const account = (last && last.status?.state !== 'COMPLETE' ? describeRun(last) : [message])
      .filter(Boolean)
      .join('\n');
    if (state === 'unfinished')
      throw new Error(
        [signal.aborted ? messageOf(signal.reason) : message, account].filter(Boolean).join('\n'),
      );
    const plans = runs
      .filter(({ spec }) => spec.instance === this.focus.instance)
      .map(({ spec }) => spec.plan);
    return { state: state === 'complete' ? 'COMPLETE' : 'FAILED', message: account, plans };
  }
}

/** Only the namespace is thrown away, so nothing may be made outside it. */
async function applyFixture(cluster: Cluster, object: JsonObject): Promise<void> {
  const { apiVersion, kind, metadata } = object;
  if (typeof apiVersion !== 'string' || typeof kind !== 'string' || !isJsonObject(metadata) || !metadata.name)
    throw new InputError('an object under apply needs apiVersion, kind and metadata.name');
  if (metadata.namespace !== undefined || !(await cluster.resource(apiVersion, kind)).namespaced)
    throw new InputError(
      `this ${kind} would remain after the test: apply takes only objects for the test's own namespace`,
    );
  const placed = { ...object, metadata: { ...metadata, namespace: cluster.namespace } };
  await cluster.apply(placed as unknown as KubeObject, { fieldManager: 'kplan-test', force: true });
}
