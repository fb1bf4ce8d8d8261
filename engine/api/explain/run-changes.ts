// This module says what a run changed: the package version and the parameters, or the arguments that it got. It is pure.
import { type Json, sameJson } from '../../util/json.ts';
import type { PlanRun, Values } from '../kplan-objects.ts';

/** One parameter or argument. A secret one has no values here. */
export interface ValueChange {
  name: string;
  secret?: boolean;
  before?: Json;
  after?: Json;
}

/** This is what a rollout changed, or what a triggered run was given. */
export interface RunChanges {
  /** `before` is absent for an install. */
  operatorVersion?: { before?: string; after: string };
  parameters: ValueChange[];
  args: ValueChange[];
}

function valueIn<T>(map: Record<string, T> | undefined, name: string): T | undefined {
  return map && Object.hasOwn(map, name) ? map[name] : undefined;
}

function parameterChanges(from: Values, to: Values): ValueChange[] {
  const names = Object.keys({ ...from.parameters, ...from.secrets, ...to.parameters, ...to.secrets });
  return names.sort().flatMap((name): ValueChange[] => {
    const [before = null, after = null] = [from, to].map(({ parameters }) => valueIn(parameters, name));
    const [oldKey, newKey] = [from, to].map(({ secrets }) => valueIn(secrets, name));
    // A parameter that is secret in only one of the versions is masked in both.
    if (oldKey !== undefined || newKey !== undefined)
      return oldKey === newKey ? [] : [{ name, secret: true }];
    return sameJson(before, after) ? [] : [{ name, before, after }];
  });
}

/** A rollout that follows an unfinished one changes what that one had set, which matters most for a rollback. */
function startingPoint({ status }: PlanRun, older: PlanRun[]): Values | undefined {
  const { previous, generation = 0 } = status?.inputs ?? {};
  const last = older
    .map((run) => run.status?.inputs)
    .find((inputs) => inputs?.lifecycle && (inputs.generation ?? 0) < generation);
  const wasUnfinished = last && sameJson(last.previous, previous);
  return wasUnfinished ? last.values : previous;
}

/** `older` has the Instance's runs before this one, newest first. Only what the run has recorded is used. */
export function changesOf(run: PlanRun, older: PlanRun[]): RunChanges {
  const { inputs } = run.status ?? {};
  const args = Object.keys(run.spec.args ?? {}).flatMap((name): ValueChange[] => {
    if (valueIn(inputs?.secretArgs, name) !== undefined) return [{ name, secret: true }];
    // Until the run has begun, nothing says whether an argument is secret.
    const after = valueIn(inputs?.args, name);
    return after === undefined ? [] : [{ name, after }];
  });
  if (!inputs?.lifecycle) return { parameters: [], args };
  const from = startingPoint(run, older);
  const [before, after] = [from?.operatorVersion, inputs.values.operatorVersion];
  return {
    operatorVersion: before === after ? undefined : { before, after },
    parameters: from ? parameterChanges(from, inputs.values) : [],
    args,
  };
}
