// Whether what an expression reads will be there where it is used.
import type { Reference } from '../../template/references.ts';
import { didYouMeanOneOf } from '../../template/suggest.ts';
import type { Package, Task } from '../package.ts';
import type { Verification } from './context.ts';

/** One of the places in a plan where an expression is evaluated. */
export interface Use {
  plan: string;
  inLoop: boolean;
  inFinally: boolean;
}

export function checkRead(verification: Verification, reference: Reference, uses: readonly Use[]): void {
  const { findings, pkg } = verification;
  const {
    root,
    path: [name],
    place,
    optional,
  } = reference;
  verification.references.push(reference);
  if (root === 'outputs' && name !== undefined) checkOutput(verification, reference, uses);
  if (optional || uses.length === 0) return;
  // One use that has the value is enough: a template may tell its uses apart by run.plan.
  if (root === 'item' && !uses.some(({ inLoop }) => inLoop))
    findings.error('name', place, 'item has a value only under forEach');
  if (root === 'run' && name === 'failed' && !uses.some(({ inFinally }) => inFinally)) {
    findings.error('name', place, 'run.failed has a value only in finally');
  }
  if (root !== 'args' || name === undefined) return;
  const declaring = Object.keys(pkg.operator.plans).filter((plan) =>
    pkg.operator.plans[plan]?.parameters?.some((each) => each.name === name),
  );
  if (declaring.length > 0 && !uses.some(({ plan }) => declaring.includes(plan))) {
    findings.warn(
      'name',
      place,
      `${name} is a parameter of plan ${declaring.join(', ')}, but this is used in ${uses[0]?.plan}`,
    );
  }
}

const NO_OUTPUTS: Partial<Record<Task['kind'], string>> = {
  Exec: ': give it outputs: true',
  Apply: ': it applies no Job',
};

/** The keys that a task gives; undefined where only a run can tell. */
function outputKeys(task: Task, pkg: Package): string[] | undefined {
  if (task.kind === 'Wait') return Object.keys(task.spec.outputs ?? {});
  if (task.kind === 'Exec') return task.spec.outputs ? undefined : [];
  return task.kind === 'Apply' && task.spec.resources.some((name) => mayYieldJob(name, pkg)) ? undefined : [];
}

/** Also true where a kind, or a whole object, comes from an expression or a partial. */
function mayYieldJob(template: string, { files, templates }: Package): boolean {
  const text = files[templates.pathOf(template)];
  return text === undefined || /Job|^(- |<<: *)?\{\{(?![#/!]|else)|\bkind\W{1,4}(\{\{|List)/m.test(text);
}

function checkOutput(
  { findings, pkg, stepsByTask }: Verification,
  reference: Reference,
  uses: readonly Use[],
): void {
  const {
    path: [name = '', key],
    place,
    optional,
  } = reference;
  const task = pkg.operator.tasks.find((each) => each.name === name);
  if (!task) return;
  const keys = outputKeys(task, pkg);
  if (key !== undefined && keys && !keys.includes(key)) {
    const hint = didYouMeanOneOf(key, keys) || NO_OUTPUTS[task.kind] || '';
    findings.report(optional ? 'warning' : 'error', 'output', {
      place,
      problem: `task ${name} has no output ${key}${hint}`,
    });
  }
  const plans = (stepsByTask.get(name) ?? []).map(({ planName }) => planName);
  if (!optional && uses.length > 0 && !uses.some(({ plan }) => plans.includes(plan))) {
    findings.warn(
      'output',
      place,
      `task ${name} does not run in plan ${uses[0]?.plan}, so it has no outputs there`,
    );
  }
}
