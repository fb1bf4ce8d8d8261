// Renders what a plan is sure to apply, so that values which break a template are refused before anything is written.
import { isJob } from '../objects/inventory.ts';
import { planOf, plannedTasks, readsUnknown } from '../package/offline-scope.ts';
import type { ApplyTask, Package, Phase, Step } from '../package/package.ts';
import { redactorOf } from '../run/redact.ts';
import { evaluateCondition } from '../template/cel.ts';
import type { Scope } from '../template/scope.ts';
import { InputError, RunLimitError } from '../values/errors.ts';
import { keyOf, type KubeObject, refOf } from '../values/kube-object.ts';
import { Limits } from '../values/limits.ts';
import { secretValuesOf } from './base-scope.ts';

function isCertain({ when, forEach }: Pick<Phase | Step, 'when' | 'forEach'>, scope: Scope): boolean {
  return [when, forEach].every((expression) => expression === undefined || !readsUnknown(expression, scope));
}

/** The package with one plan, less the phases and steps that hang on outputs. */
function certainPart(pkg: Package, scope: Scope): Package {
  const phases = planOf(pkg, scope.run.plan)
    .phases.filter((phase) => isCertain(phase, scope))
    .map((phase) => ({ ...phase, steps: phase.steps.filter((step) => isCertain(step, scope)) }));
  return { ...pkg, operator: { ...pkg.operator, plans: { [scope.run.plan]: { phases } } } };
}

function mayReadOutputs({ files }: Package, template: string): boolean {
  const text = files[`templates/${template}`] ?? 'outputs';
  const partials = text.includes('{{>')
    ? Object.keys(files).filter((path) => path.startsWith('templates/_'))
    : [];
  return [text, ...partials.map((path) => files[path] ?? '')].some((each) => each.includes('outputs'));
}

function objectsOf(pkg: Package, { spec }: ApplyTask, scope: Scope): KubeObject[] {
  if (!isCertain(spec, scope) || (spec.when !== undefined && !evaluateCondition(spec.when, scope))) return [];
  const templates = spec.resources.filter((template) => !mayReadOutputs(pkg, template));
  return templates.flatMap((template) => pkg.templates.renderObjects(template, scope));
}

function check(pkg: Package, scope: Scope): void {
  const objects = new Set<string>();
  let jobs = 0;
  for (const { task, scope: at } of plannedTasks(certainPart(pkg, scope), scope)) {
    // It may be there to keep bad values from what follows, with a better message.
    if (task.kind === 'Assert') break;
    for (const object of task.kind === 'Apply' ? objectsOf(pkg, task, at) : []) {
      if (isJob(object)) jobs += 1;
      else objects.add(keyOf(refOf(object)));
    }
    if (jobs > Limits.jobsPerRun)
      throw new RunLimitError(`it would start more than ${Limits.jobsPerRun} Jobs, which is the limit`);
    if (objects.size > Limits.objectsPerRun) {
      throw new RunLimitError(`it would apply more than ${Limits.objectsPerRun} objects, which is the limit`);
    }
  }
}

function refuse(fault: typeof InputError, pkg: Package, scope: Scope, plan: string): void {
  try {
    check(pkg, { ...scope, run: { id: `${scope.instance.name}-${plan}`, plan } });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (error instanceof fault)
      throw new InputError(redactorOf(secretValuesOf(scope))(`${error.message} (in plan ${plan})`));
  }
}

/** For a plan that a change calls for. */
export function preflight(pkg: Package, scope: Scope, plan: string): void {
  if (!planOf(pkg, plan).parameters?.length) refuse(InputError, pkg, scope, plan);
}

/** For a plan that is triggered. Its other faults are left to the run, which records them and runs `finally`. */
export function refuseExcess(pkg: Package, scope: Scope): void {
  refuse(RunLimitError, pkg, scope, scope.run.plan);
}
