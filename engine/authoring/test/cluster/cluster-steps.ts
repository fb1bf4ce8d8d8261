// Runs the test steps that need a cluster, through the same calls as the commands.
import { defaultInstanceName } from '../../../api/derived-name.ts';
import type { PlanRun } from '../../../api/kplan-objects.ts';
import type { KubeObject } from '../../../api/kube-object.ts';
import type { Cluster } from '../../../kube/cluster.ts';
import { applyChange } from '../../../operations/changes/apply-change.ts';
import {
  type Change,
  type GivenValues,
  prepareInstall,
  prepareRollback,
  prepareUpdate,
} from '../../../operations/changes/change.ts';
import type { Outcome, RunOptions } from '../../../operations/outcome.ts';
import { triggerPlan } from '../../../operations/trigger.ts';
import { uninstall } from '../../../operations/uninstall/uninstall.ts';
import type { Package } from '../../../package/package.ts';
import { allSteps } from '../../../plan/conclude.ts';
import { loadPackage } from '../../../sources/load.ts';
import { abortable } from '../../../util/abort.ts';
import { InputError, messageOf } from '../../../util/errors.ts';
import { isJsonObject, type JsonObject } from '../../../util/json.ts';
import { handleApprovals } from './approvals.ts';
import type { StepEnding } from '../assertions.ts';
import { isFault, nameOf } from '../check-steps.ts';
import { checkLive, evaluateLive } from './live-checks.ts';
import { deleteTargets, execInPods, namespaceRedactor } from './pod-steps.ts';
import { type Focus, readSurroundings } from './surroundings.ts';
import { TriggeredRuns } from './triggered-runs.ts';
import { refusal, type StepResult, type Subject } from '../step-result.ts';
import type { AwaitAction, TestStep, ValuesAt } from '../test-files.ts';

/** The options for the steps that run on a cluster. */
export interface ClusterTestOptions extends Pick<RunOptions, 'clusterDomain' | 'onRun'> {
  /** Values for each install of the operator under test. A step's own values override them. */
  parameters?: JsonObject;
  signal: AbortSignal;
  onNote(note: string): void;
}

type Action = (options: RunOptions) => Promise<Outcome>;

/** `names` has what the assertions can read besides the usual, once for each pod that the step acted on. */
type Ending = StepEnding & { names?: JsonObject[]; run?: PlanRun };

/** A step with `wait: false`. */
interface Started {
  instance: string;
  ending: Promise<Ending>;
}

const NOTHING_RAN: StepEnding = { state: 'COMPLETE', message: '', plans: [] };

/** Returns a run's message, followed by the last output of its failed Jobs and commands. */
function describeRun({ status }: PlanRun): string[] {
  const steps = status ? allSteps(status) : [];
  const open = steps.flatMap(({ tasks }) => tasks).filter(({ state }) => state !== 'COMPLETE');
  const jobs = (status?.jobs ?? []).filter(({ result }) => result === 'Failed');
  return [
    status?.message ?? '',
    ...new Set([...open, ...jobs].flatMap(({ log = [] }) => log.map((line) => `│ ${line}`))),
  ];
}

/** Runs the steps of one test in its namespace. */
export class ClusterSteps {
  private readonly focus: Focus;
  private readonly started = new Map<string, Started>();
  private stepSignal?: AbortSignal;
  private readonly triggered: TriggeredRuns;
  private readonly packages = new Map<string, Package>();

  constructor(
    private readonly cluster: Cluster,
    private readonly subject: Subject,
    /** With `local`, this process executes the plans even if there is a controller. */
    private readonly options: ClusterTestOptions & { local: boolean },
  ) {
    const instance = defaultInstanceName(subject.package.operator);
    this.focus = { namespace: cluster.namespace, instance, package: subject.package, outputs: {} };
    this.triggered = new TriggeredRuns(cluster);
  }

  async take(step: TestStep, values: ValuesAt, signal: AbortSignal): Promise<StepResult> {
    const { focus } = this;
    const cluster = this.cluster.with({ signal });
    // A command that is repeated is still one fault.
    if (isFault(step) && signal !== this.stepSignal) await this.triggered.markFault();
    this.stepSignal = signal;
    for (const object of step.apply ?? []) await applyFixture(cluster, object);
    const { names = [{}], run, ...ending } = await this.act(step, values, signal);
    focus.run = run ?? focus.run;
    return {
      ...ending,
      async check(assertion) {
        for (const each of names) {
          const problem = await checkLive(cluster, focus, assertion, each);
          if (problem) return problem;
        }
        return undefined;
      },
      async saveOutputs() {
        const outputs: JsonObject = {};
        for (const [key, expression] of Object.entries(step.outputs ?? {}))
          outputs[key] = await evaluateLive(cluster, focus, expression, names[0] ?? {});
        if (step.outputs) focus.outputs[nameOf(step)] = outputs;
      },
    };
  }

  /** Resolves when no step is under way. Abort the test's signal first. */
  async stopped(): Promise<void> {
    await Promise.allSettled([...this.started.values()].map(({ ending }) => ending));
  }

  private async act(step: TestStep, values: ValuesAt, signal: AbortSignal): Promise<Ending> {
    const direct = step.exec ?? step.delete ?? step.kill ?? step.await;
    if (direct?.instance !== undefined) this.focusOn(direct.instance);
    if (step.await) return this.awaitRun(step, step.await, signal);
    if (direct) return this.touch(step, this.cluster.with({ signal }));
    const action = await this.actionOf(step, values);
    if (!action) return NOTHING_RAN;
    return step.wait === false
      ? this.start(action, step, signal)
      : this.perform(action, step, signal).catch(refusal);
  }

  private focusOn(instance: string, pkg = this.subject.package): void {
    const { focus } = this;
    if (instance === focus.instance) return;
    this.packages.set(focus.instance, focus.package);
    Object.assign(focus, { instance, package: this.packages.get(instance) ?? pkg, run: undefined });
  }

  private async touch({ exec, kill, delete: removal }: TestStep, cluster: Cluster): Promise<Ending> {
    const around = await readSurroundings(cluster, this.focus);
    if (exec) {
      const commands = await execInPods(cluster, exec, around);
      const redact = (this.focus.redact = await namespaceRedactor(cluster));
      return { ...NOTHING_RAN, commands, redact, names: commands as unknown as JsonObject[] };
    }
    const objects = await deleteTargets(cluster, kill ?? removal ?? {}, around, kill && 0);
    for (const { kind, metadata } of objects)
      this.options.onNote(`${kill ? 'killed' : 'deleted'} ${kind} ${metadata.name}`);
    const pods = objects
      .filter(({ kind }) => kind === 'Pod')
      .map((pod) => ({ pod }) as unknown as JsonObject);
    return { ...NOTHING_RAN, names: pods.length > 0 ? pods : undefined };
  }

  /** Resolves once the action's first run has begun, or the action has ended without one. */
  private async start(action: Action, step: TestStep, signal: AbortSignal): Promise<Ending> {
    let begin = (_ending: Ending): void => {};
    const begun = new Promise<Ending>((resolve) => (begin = resolve));
    const ending = this.perform(action, step, this.options.signal, (run) => {
      if (run.status?.inputs) begin({ ...NOTHING_RAN, run });
    }).catch(refusal);
    this.started.set(nameOf(step), { instance: this.focus.instance, ending });
    const refusedOrOver = ending.then((ended) => (ended.state === 'REFUSED' ? ended : NOTHING_RAN));
    return abortable(Promise.race([begun, refusedOrOver]), [signal]);
  }

  private async awaitRun(
    step: TestStep,
    { step: name = '', trigger = '' }: AwaitAction,
    signal: AbortSignal,
  ): Promise<Ending> {
    const started = this.started.get(name);
    if (started) {
      this.focusOn(started.instance);
      // When the whole test is stopped, the step's own ending says what its run was waiting for.
      return abortable(started.ending, [signal]).catch((error: unknown) =>
        this.options.signal.aborted ? started.ending : Promise.reject(error),
      );
    }
    const approvals = handleApprovals(this.cluster, step.approve === true);
    const run = await this.triggered.next(
      trigger,
      this.focus,
      AbortSignal.any([signal, approvals.signal]),
      (seen) => {
        this.options.onRun?.(seen);
        approvals.see(seen);
      },
    );
    const state = run.status?.state === 'COMPLETE' ? 'COMPLETE' : 'FAILED';
    return { state, message: describeRun(run).filter(Boolean).join('\n'), plans: [run.spec.plan], run };
  }

  /** Packages are read here, so that a broken package is not mistaken for the refusal that the step expects. */
  private async actionOf(step: TestStep, values: ValuesAt): Promise<Action | undefined> {
    const { cluster, subject, focus } = this;
    const given =
      step.install ?? step.update ?? step.upgrade ?? step.rollback ?? step.trigger ?? step.uninstall;
    if (!given) return undefined;
    const reference = (step.install ?? step.upgrade)?.package;
    const pkg = reference === undefined ? subject.package : await loadPackage(reference, subject.folder);
    const instance = given.instance ?? defaultInstanceName(pkg.operator);
    this.focusOn(instance, pkg);
    const { trigger, uninstall: removal } = step;
    const args: GivenValues = async (declarations) => values(['trigger', 'args'], declarations);
    if (trigger) return (options) => triggerPlan(cluster, { ...trigger, instance, args }, options);
    if (removal) return (options) => uninstall(cluster, { ...removal, instance }, options);
    return async (options) => {
      const change = await this.changeOf(step, values, instance, pkg);
      focus.package = change.package;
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

  private async perform(
    action: Action,
    step: TestStep,
    limit: AbortSignal,
    onOwnRun?: (run: PlanRun) => void,
  ): Promise<Ending> {
    const { clusterDomain, onRun, local } = this.options;
    const { instance } = this.focus;
    const approvals = handleApprovals(this.cluster, step.approve === true);
    const signal = AbortSignal.any([limit, approvals.signal]);
    const { state, message, runs } = await action({
      local,
      clusterDomain,
      signal,
      onRun: (run) => {
        onRun?.(run);
        approvals.see(run);
        if (run.spec.instance === instance) onOwnRun?.(run);
      },
    });
    const last = runs.at(-1);
    for (const run of runs) onRun?.(run);
    const account = (last && last.status?.state !== 'COMPLETE' ? describeRun(last) : [message])
      .filter(Boolean)
      .join('\n');
    if (state === 'unfinished')
      throw new Error(
        [signal.aborted ? messageOf(signal.reason) : message, account].filter(Boolean).join('\n'),
      );
    const plans = runs.filter(({ spec }) => spec.instance === instance).map(({ spec }) => spec.plan);
    return { state: state === 'complete' ? 'COMPLETE' : 'FAILED', message: account, plans, run: last };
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
