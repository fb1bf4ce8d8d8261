// This module makes the checks of triggers that the schema cannot express.
import { checkTarget } from '../../tasks/definitions/target.ts';
import { own, type Path } from '../../template/data.ts';
import { InputError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { didYouMeanOneOf } from '../../util/suggest.ts';
import type { Definition } from '../definition.ts';
import type { Findings } from '../findings.ts';
import type { Parameter, Trigger } from '../package.ts';
import { valuesAsSpelt } from '../parameters/given-values.ts';
import { isRequired, isSecretParameter, isValueFrom, resolveParameters } from '../parameters/parameters.ts';
import { PROBE_TIMES, timeProblem } from './times.ts';

type Refuse = (path: Path, problem: string) => void;

/** A trigger or a schedule. */
type PlanRequest = Pick<Trigger, 'plan' | 'args'>;

function refuser(base: Path, { operatorFile }: Definition, findings: Findings): Refuse {
  return (path, problem) => findings.error('plan', operatorFile.place([...base, ...path]), problem);
}

export function checkTriggers(definition: Definition, findings: Findings): void {
  const names = new Set<string>();
  for (const [index, trigger] of (definition.operator.triggers ?? []).entries()) {
    const refuse = refuser(['triggers', index], definition, findings);
    if (names.has(trigger.name)) refuse(['name'], `duplicate trigger ${trigger.name}`);
    names.add(trigger.name);
    checkSource(trigger, refuse);
    checkTimes(trigger, refuse);
    checkPlanAndArguments(trigger, ['triggers', index], definition, findings);
  }
}

/** It also gives the arguments their declared types, since only those tell whether `3.0` or `no` is meant as text. */
export function checkPlanAndArguments(
  entry: PlanRequest,
  path: Path,
  definition: Definition,
  findings: Findings,
): void {
  const { operator, operatorFile } = definition;
  const refuse = refuser(path, definition, findings);
  const plan = own(operator.plans, entry.plan);
  if (!plan) {
    const hint = didYouMeanOneOf(entry.plan, Object.keys(operator.plans));
    return refuse(['plan'], `there is no plan ${entry.plan}${hint}`);
  }
  if (entry.plan === 'cleanup') refuse(['plan'], 'cleanup runs only when the Instance is deleted');
  const { parameters = [] } = plan;
  entry.args &&= valuesAsSpelt(parameters, operatorFile, [...path, 'args'], (error) =>
    findings.report('error', 'spelling', error),
  );
  checkArguments(entry, parameters, refuse);
}

function checkSource({ watch, probe }: Trigger, refuse: Refuse): void {
  if (!watch && !probe) refuse([], 'a trigger needs watch or probe');
  if (watch && probe) refuse(['probe'], 'a trigger takes watch or probe, not both');
  if (watch)
    checkTarget(
      { kind: 'watch', spec: watch },
      { refuse: (path, problem) => refuse(['watch', ...path], problem) },
    );
}

function checkTimes(trigger: Trigger, refuse: Refuse): void {
  const times = [
    { path: ['for'], text: trigger.for },
    { path: ['cooldown'], text: trigger.cooldown },
    { path: ['probe', 'every'], text: trigger.probe?.every, range: PROBE_TIMES.every },
    { path: ['probe', 'timeout'], text: trigger.probe?.timeout, range: PROBE_TIMES.timeout },
  ];
  for (const { path, text, range } of times) {
    const problem = text !== undefined && !text.includes('{{') && timeProblem(text, range);
    if (problem) refuse(path, `${path.at(-1)} ${problem}`);
  }
}

function checkArguments({ plan, args }: PlanRequest, declarations: Parameter[], refuse: Refuse): void {
  const known = declarations.map(({ name }) => name);
  for (const name of Object.keys(args ?? {}).filter((each) => !known.includes(each)))
    refuse(['args', name], `plan ${plan} has no parameter ${name}${didYouMeanOneOf(name, known)}`);
  for (const declaration of declarations) {
    const { name } = declaration;
    const value = own(args ?? {}, name) ?? null;
    if (value === null && isRequired(declaration))
      refuse([args ? 'args' : 'plan'], `plan ${plan} needs the argument ${name}`);
    const problem = value !== null && valueProblem(declaration, value);
    if (problem) refuse(['args', name], problem);
  }
}

function valueProblem(declaration: Parameter, value: Json): string | undefined {
  if (isValueFrom(value)) return undefined;
  // The arguments are stored in the PlanRun.
  if (isSecretParameter(declaration))
    return `${declaration.name} is secret, so it must be {valueFrom: {secretKeyRef: {name, key}}}`;
  if (JSON.stringify(value).includes('{{')) return undefined;
  try {
    resolveParameters([declaration], { [declaration.name]: value });
    return undefined;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.message;
  }
}
