// Asks whether a trigger's condition holds now, and words what it saw without any secret.
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import { because } from '../health/verdict.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden, isTransient } from '../kube/errors.ts';
import { secretsOfPods } from '../objects/secrets/pod-secrets.ts';
import { secretValuesOf } from '../parameters/base-scope.ts';
import { FrozenValues } from '../parameters/frozen-values.ts';
import { type Redact, redactorOf, safeMessage } from '../run/redact.ts';
import { parseOutputs } from '../tasks/common/outputs.ts';
import { type Found, readTarget, type Target } from '../tasks/common/target.ts';
import { CelTypeError, evaluateCondition, MissingKeyError } from '../template/cel/evaluate.ts';
import { throwIfAborted } from '../util/abort.ts';
import { errorLine } from '../util/error-line.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { isJsonObject, type Json, type JsonObject, sameJson } from '../util/json.ts';
import { redactJson } from '../util/redact.ts';
import { tryToRender } from './in-effect.ts';
import { type ProbeResult, runProbe } from './probe.ts';
import { targetPackage, type Probe, type RenderedTrigger, type TriggerDeps, triggerScope } from './render.ts';

/** The answer to a trigger's condition. */
export type Answer = { is: 'true'; saw: string } | { is: 'false' } | Unknown;

/** The trigger cannot see. `outage` is the error of an API server that failed, so the trigger itself may be fine. */
export interface Unknown {
  is: 'unknown';
  problem: string;
  outage?: unknown;
}

const LONGEST_VALUE = 100;
const LONGEST_TEXT = 1000;
const NAMES_SHOWN = 10;

/** Reads from the API server, or runs the probe. It never reads a cache, and no error counts as an answer. */
export async function askTrigger(trigger: RenderedTrigger, account: Cluster): Promise<Answer> {
  const { source } = trigger;
  try {
    if ('probe' in source) return await askProbe(trigger, source.probe, account);
    return judgeObjects(trigger, await readTarget(await located(source.watch, account), account));
  } catch (error) {
    throwIfAborted(account.signals);
    return unknownAfter(error, redactorFor(trigger));
  }
}

/**
 * Asks again when a firing's run is about to start. Returns why the run must do nothing, or undefined if it may start.
 * Throws if the API server fails.
 */
export async function reasonToDropFiring(
  run: PlanRun,
  instance: Instance,
  deps: TriggerDeps,
): Promise<string | undefined> {
  if (!run.spec.trigger) return undefined;
  const { name, digest } = run.spec.trigger;
  const pkg = await targetPackage(instance, deps.executor);
  const declared = pkg.operator.triggers?.find((each) => each.name === name);
  if (!declared) return `the package has no trigger ${name} any more`;
  const scope = await triggerScope(instance, pkg, deps);
  const { trigger, error, off } = tryToRender(declared, { package: pkg, scope });
  if (off) return `trigger ${name} is not enabled any more`;
  if (!trigger) return `trigger ${name} cannot see: ${messageOf(error)}`;
  if (digest !== undefined && digest !== trigger.digest)
    return `the state or the values that trigger ${name} reads have changed since it fired`;
  if (!asksTheSame(run, trigger))
    return `its plan, its arguments or preempt are not those of trigger ${name}`;
  const answer = await askTrigger(trigger, deps.cluster);
  if (answer.is === 'true') return undefined;
  if (answer.is === 'false') return `the condition of trigger ${name} no longer holds`;
  // A node that does not answer a probe looks like an outage too, and must not hold up the Instance's other runs.
  if (answer.outage && 'watch' in trigger.source) throw answer.outage;
  return `trigger ${name} cannot see: ${answer.problem}`;
}

/** Anyone who may create a PlanRun can name a trigger in it. */
function asksTheSame({ spec }: PlanRun, { declared, args }: RenderedTrigger): boolean {
  const asked = [spec.plan, spec.args ?? {}, spec.trigger?.preempt ?? false];
  return sameJson(asked, [declared.plan, args, declared.preempt ?? false]);
}

/** Drops the namespace if the kind has none. */
export async function located(target: Target, cluster: Cluster): Promise<Target> {
  const { namespaced } = await cluster.resource(target.apiVersion, target.kind);
  return namespaced ? target : { ...target, namespace: undefined };
}

export function unknownAfter(error: unknown, redact: Redact = (text) => text): Unknown {
  const problem = safeMessage(messageOf(error), redact).slice(0, LONGEST_TEXT);
  return { is: 'unknown', problem, outage: isTransient(error) ? error : undefined };
}

function redactorFor({ scope }: RenderedTrigger): Redact {
  return (text) => redactorOf(secretValuesOf(scope))(text);
}

/** Judges objects that the caller has read, from the server or from a watch. */
export function judgeObjects(trigger: RenderedTrigger, found: Found): Answer {
  const { declared, scope } = trigger;
  const { subject, bySelector, objects, names } = found;
  const redact = redactorFor(trigger);
  try {
    if (!evaluateCondition(declared.when, scope, names)) return { is: 'false' };
  } catch (error) {
    return unknownAfter(new InputError(`${subject}: ${messageOf(error)}`), redact);
  }
  const [first] = objects;
  if (!first) return saw(bySelector ? `there is no ${subject}` : `${subject} does not exist`);
  if (bySelector) {
    const shown = objects.slice(0, NAMES_SHOWN).map(({ metadata }) => metadata.name);
    return saw(`${subject}: found ${objects.length} (${shown.join(', ')})`);
  }
  const values = first.kind === 'Secret' ? undefined : valuesRead(trigger, names, redact);
  return saw(because(`${subject} at resourceVersion ${first.metadata.resourceVersion}`, values));
}

async function askProbe(trigger: RenderedTrigger, probe: Probe, account: Cluster): Promise<Answer> {
  const { declared, scope } = trigger;
  const result = await runProbe(probe, { instance: scope.instance, trigger: declared.name }, account);
  const { exitCode, stdout, stderr, truncated } = result;
  const subject = `Pod ${probe.pod}`;
  const reads = (wanted: string): boolean => trigger.reads.some(({ name }) => name === wanted);
  if (exitCode !== 0 && !reads('exitCode')) {
    const redact = await redactorOfPod(result, trigger, account);
    const line = redact && errorLine(redact(`${stdout}\n${stderr}`).split(/\r?\n/).filter(Boolean));
    throw new InputError(because(`${subject}: the probe exited with ${exitCode}`, line));
  }
  if (truncated) throw new InputError(`${subject}: the probe's output is too long`);
  const names = { exitCode, stdout, outputs: reads('outputs') ? parseOutputs(stdout, subject) : {} };
  try {
    if (!evaluateCondition(declared.when, scope, names)) return { is: 'false' };
  } catch (error) {
    throw new InputError(`${subject}: ${withoutPrintedValues(error, trigger)}`);
  }
  const redact = await redactorOfPod(result, trigger, account);
  const values = redact ? valuesRead(trigger, names, redact) : 'its output is not shown';
  return saw(because(`the probe in ${subject}`, values));
}

/** CEL's errors may quote a part of a value, which could not be recognised as a secret. */
function withoutPrintedValues(error: unknown, { declared: { when }, reads }: RenderedTrigger): string {
  const namesKey = (message: string): boolean =>
    reads.some(({ path }) => path.some((key) => message.endsWith(`there is no key ${key}`)));
  if (error instanceof CelTypeError || (error instanceof MissingKeyError && namesKey(error.message)))
    return error.message;
  return `cannot evaluate \`${when.trim()}\` on what the probe printed`;
}

/** Returns undefined if the pod may hold secrets that cannot be masked. */
async function redactorOfPod(
  { pod }: ProbeResult,
  { scope }: RenderedTrigger,
  account: Cluster,
): Promise<Redact | undefined> {
  try {
    const [{ values, unknown }, stored] = await Promise.all([
      secretsOfPods([pod], account),
      new FrozenValues(account, scope.instance).all(),
    ]);
    return unknown ? undefined : redactorOf([...values, ...stored]);
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

/** Only single values that the condition names are shown, so that nothing else that was seen can reach a record. */
function valuesRead({ reads }: RenderedTrigger, names: JsonObject, redact: Redact): string | undefined {
  const shown = reads.flatMap(({ name, path }) => {
    const step = (value: Json | undefined, key: string): Json | undefined =>
      isJsonObject(value) ? value[key] : undefined;
    const value = name === 'stdout' ? undefined : path.reduce(step, names[name]);
    if (value === undefined || typeof value === 'object') return [];
    const text = JSON.stringify(redactJson(value, redact));
    return `${[name, ...path].join('.')} is ${text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text}`;
  });
  return [...new Set(shown)].join(', ') || undefined;
}

function saw(text: string): Answer {
  return { is: 'true', saw: text.slice(0, LONGEST_TEXT) };
}
