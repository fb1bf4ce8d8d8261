// Renders an Instance's triggers with its current values and state.
import { shortHash } from '../api/derived-name.ts';
import type { Instance } from '../api/kplan-objects.ts';
import type { Executor } from '../executor/executor.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Package, Trigger, TriggerProbe } from '../package/package.ts';
import { PROBE_TIMES, timeProblem, type TimeRange } from '../package/triggers/times.ts';
import { baseScope } from '../parameters/base-scope.ts';
import { FrozenValues } from '../parameters/frozen-values.ts';
import { platformFor } from '../parameters/platform.ts';
import { packageFor } from '../records/package-copies.ts';
import type { PodCommand } from '../tasks/commands/pod-command.ts';
import { SpecFields } from '../tasks/common/spec-fields.ts';
import { renderTarget, type Target } from '../tasks/common/target.ts';
import type { Read } from '../template/cel/program.ts';
import type { Scope } from '../template/scope.ts';
import { parseDuration } from '../util/duration.ts';
import { InputError } from '../util/errors.ts';
import { canonicalJson, type Json, type JsonObject } from '../util/json.ts';

/** A command that a trigger runs in a pod. Its times are in milliseconds. */
export interface Probe extends PodCommand {
  pod: string;
  every: number;
  timeout: number;
}

/** A trigger with its templates filled in. Its times are in milliseconds. */
export interface RenderedTrigger {
  declared: Trigger;
  scope: Scope;
  /** What its condition reads, also through variables. */
  reads: Read[];
  source: { watch: Target } | { probe: Probe };
  holdFor: number;
  cooldown: number;
  args: JsonObject;
  /** It changes when the trigger looks at something else, or would run something else. */
  digest: string;
}

/** The package whose triggers hold, and the values that they read. */
export interface TriggerInputs {
  package: Package;
  scope: Scope;
}

/** `cluster` acts as the Instance's account. */
export interface TriggerDeps {
  executor: Executor;
  cluster: Cluster;
}

/** Runs use the version and values that are being rolled out, so triggers and roles do too. */
export async function targetPackage(instance: Instance, executor: Executor): Promise<Package> {
  return packageFor(executor, instance, (instance.status?.target ?? instance.spec).operatorVersion);
}

export async function triggerScope(
  { metadata, status = {} }: Instance,
  pkg: Package,
  { executor, cluster }: TriggerDeps,
): Promise<Scope> {
  const frozen = new FrozenValues(cluster, metadata);
  const params = status.target ? await frozen.open(status.target) : {};
  return baseScope({
    package: pkg,
    instance: metadata,
    params,
    previous: await frozen.openEarlier(status.previous, params),
    previousSecrets: status.previous?.secrets,
    platform: await platformFor(pkg, executor, metadata.namespace),
    state: status.state,
  });
}

class TriggerFields extends SpecFields {
  /** Unlike a task's durations, these may be zero. */
  time(field: string, template: string | undefined, range: TimeRange = {}): number {
    if (template === undefined) return range.usual ?? 0;
    const text = this.text(field, template);
    const problem = timeProblem(text, range);
    if (problem) throw this.invalid(field, problem, text);
    return parseDuration(text) ?? 0;
  }

  probe({ pod, container, command, every, timeout }: TriggerProbe): Probe {
    return {
      pod: this.name('pod', pod),
      container: this.optionalName('container', container),
      command: this.command('command', command),
      every: this.time('every', every, PROBE_TIMES.every),
      timeout: this.time('timeout', timeout, PROBE_TIMES.timeout),
    };
  }

  override invalid(field: string, rule: string, value: Json): InputError {
    return new InputError(`${field} ${rule}, but is ${JSON.stringify(value)}`);
  }
}

/** Throws InputError if a template fails, as it does for a key that the state lacks. */
export function renderTrigger(declared: Trigger, inputs: TriggerInputs): RenderedTrigger {
  const { scope } = inputs;
  const { watch, probe, when, plan } = declared;
  const fields = new TriggerFields(declared, inputs);
  const source = watch
    ? { watch: renderTarget(watch, fields, { owner: scope.instance }) }
    : probe && { probe: fields.probe(probe) };
  if (!source) throw new InputError('a trigger needs watch or probe');
  const args = inputs.package.templates.renderValue(declared.args ?? {}, scope) as JsonObject;
  const reads = inputs.package.variables.readsOf(when);
  return {
    declared,
    scope,
    reads,
    source,
    args,
    holdFor: fields.time('for', declared.for),
    cooldown: fields.time('cooldown', declared.cooldown),
    digest: shortHash([canonicalJson([source, when, plan, args, stateIn(reads, scope)])], 16),
  };
}

/** Only these keys count, so that a change to another does not start `for` again. */
function stateIn(reads: Read[], { state }: Scope): Json[] {
  return reads
    .filter(({ name }) => name === 'state')
    .map(({ path: [key] }) => (key === undefined ? state : (state[key] ?? null)));
}
