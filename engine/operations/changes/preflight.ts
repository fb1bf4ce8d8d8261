// Renders what a plan will certainly apply, so that values which break a template are refused before any write.
import { keyOf, type KubeObject, refOf } from '../../api/kube-object.ts';
import { Limits } from '../../api/limits.ts';
import { isJob } from '../../objects/inventory.ts';
import { planOf } from '../../package/offline-scope.ts';
import { tasksOfPlan } from '../../package/outline.ts';
import type { Package } from '../../package/package.ts';
import { predictObjects } from '../../package/prediction/rendering.ts';
import { type PredictedTask, predictTasks, withUnknown } from '../../package/prediction/tasks.ts';
import { secretValuesOf } from '../../parameters/base-scope.ts';
import { redactorOf } from '../../run/redact.ts';
import { assertStatusFits } from '../../run/size/status-estimate.ts';
import { appliedTemplates, guardsLaterTasks } from '../../tasks/definitions/queries.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError, RunLimitError } from '../../util/errors.ts';

/** Throws the error of a template that no run could render. */
function certainObjects(pkg: Package, { task, scope, certain, switchedOff }: PredictedTask): KubeObject[] {
  if (!certain || switchedOff) return [];
  return appliedTemplates(task).flatMap((template) => {
    const { objects, guessed, error, doubtful } = predictObjects(pkg, template, scope);
    if (error && !doubtful) throw error;
    return guessed ? [] : objects.map(({ object }) => object);
  });
}

function check(pkg: Package, scope: Scope): void {
  const objects = new Map<string, string>();
  const jobs: { name: string; task: string }[] = [];
  const plan = planOf(pkg, scope.run.plan);
  // Another run may change the state before this one begins.
  const expected = withUnknown(scope, 'run.id', 'state');
  for (const predicted of predictTasks(pkg, { phases: plan.phases }, expected)) {
    // An Assert may guard the later tasks against bad values, and its message is the better one.
    if (guardsLaterTasks(predicted.task)) break;
    for (const object of certainObjects(pkg, predicted)) {
      if (isJob(object)) jobs.push({ name: object.metadata.name, task: predicted.task.name });
      else objects.set(keyOf(refOf(object)), object.metadata.name);
    }
    if (jobs.length > Limits.jobsPerRun)
      throw new RunLimitError(`it would start more than ${Limits.jobsPerRun} Jobs, which is the limit`);
    if (objects.size > Limits.objectsPerRun) {
      throw new RunLimitError(`it would apply more than ${Limits.objectsPerRun} objects, which is the limit`);
    }
  }
  assertStatusFits(plan, tasksOfPlan(pkg.operator, scope.run.plan), scope, {
    objects: [...objects.values()],
    jobs,
  });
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

/** Checks a plan that a change of the spec triggers. */
export function preflight(pkg: Package, scope: Scope, plan: string): void {
  if (!planOf(pkg, plan).parameters?.length) refuse(InputError, pkg, scope, plan);
}

/** Checks only the limits of a triggered plan. The run finds other faults itself, records them and runs `finally`. */
export function refuseExcess(pkg: Package, scope: Scope): void {
  refuse(RunLimitError, pkg, scope, scope.run.plan);
}
