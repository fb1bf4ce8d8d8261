// This module checks what a package does with `state`: the keys that it reads and stores, and the roles that follow.
import { appliedTemplates, rememberedBy } from '../../tasks/definitions/queries.ts';
import { definitionOf } from '../../tasks/definitions/registry.ts';
import { textsIn } from '../../tasks/definitions/spec-texts.ts';
import { readsSecret } from '../../template/cel/evaluate.ts';
import type { Read } from '../../template/cel/program.ts';
import type { Path } from '../../template/data.ts';
import type { Reference } from '../../template/references.ts';
import { SourceError } from '../../template/source.ts';
import { type Json, sameJson } from '../../util/json.ts';
import { didYouMeanOneOf } from '../../util/suggest.ts';
import { allSteps, tasksOfPlan } from '../outline.ts';
import type { Package } from '../package.ts';
import { anyRunOf, predictTasks } from '../prediction/tasks.ts';
import type { Verification } from './context.ts';

const NAMES_OF_A_RUN = new Set(['args', 'outputs', 'run', 'item', 'steps', 'previous']);
const ROLLOUT_PLANS = new Set(['deploy', 'update', 'upgrade']);

/** Call it once all that the package reads has been gathered. */
export function checkState(verification: Verification): void {
  checkKeys(verification);
  checkRoles(verification);
  if (!verification.warnings) return;
  checkOrder(verification);
  checkResets(verification);
}

function checkKeys({ findings, definition, references }: Verification): void {
  const { operator, operatorFile } = definition;
  const stored = operator.tasks.flatMap((task, index) =>
    Object.entries(rememberedBy(task)).map(([key, value]) => ({
      key,
      value,
      path: ['tasks', index, 'spec', key],
    })),
  );
  const keys = [...new Set(stored.map(({ key }) => key))];
  const reads = references.filter(({ root }) => root === 'state');
  for (const { path, place, optional, guarded } of reads) {
    const [key] = path;
    if (key === undefined || keys.includes(key)) continue;
    // An earlier version of the package may have stored it, so a read that can do without it is no error.
    findings.report(optional || guarded ? 'warning' : 'error', 'name', {
      place,
      problem: `no Remember task stores state.${key}${didYouMeanOneOf(key, keys)}`,
    });
  }
  for (const { key, value, path } of stored) {
    if (value !== null && !reads.some(({ path: [read = key] }) => read === key))
      findings.warn('unused', operatorFile.keyPlace(path), `unused key ${key} of state: nothing reads it`);
  }
}

function checkRoles(verification: Verification): void {
  const { findings, definition, pkg } = verification;
  const { operator, operatorFile: file } = definition;
  const { roles = [], tasks } = operator;
  const refuse = (path: Path, problem: string): void => findings.error('name', file.place(path), problem);
  const scope = verification.sampleScope();
  for (const [index, { statefulSet, role }] of roles.entries()) {
    const reads = readsIfValid(role, pkg);
    const names = {
      statefulSet: pkg.templates.surveyText(statefulSet).references.map(({ root }) => root),
      role: reads.map(({ name }) => name),
    };
    for (const [field, read] of Object.entries(names)) {
      const name = read.find((each) => NAMES_OF_A_RUN.has(each));
      if (name) refuse(['roles', index, field], `roles hold between runs too, so they cannot read ${name}`);
    }
    if (reads.some((read) => readsSecret(read, scope)))
      findings.error(
        'secret',
        file.place(['roles', index, 'role']),
        'a role is a label, so it must not be made from a secret',
      );
  }
  for (const [index, task] of roles.length > 0 ? [] : tasks.entries()) {
    const field = definitionOf(task).roleField?.(task);
    if (field)
      refuse(
        ['tasks', index, 'spec', field],
        'no pod can have a role, because the package declares no roles',
      );
  }
}

/** A syntax error is reported with those of the other expressions. */
function readsIfValid(expression: string, { variables }: Package): readonly Read[] {
  try {
    return variables.readsOf(expression);
  } catch (error) {
    if (error instanceof SourceError) return [];
    throw error;
  }
}

/** Warns of a plan that leaves an object as an earlier value of the state made it. */
function checkOrder(verification: Verification): void {
  const { findings, pkg } = verification;
  if (!pkg.operator.tasks.some((task) => Object.keys(rememberedBy(task)).length > 0)) return;
  const readsOfState = (template: string): Reference[] =>
    pkg.templates
      .survey(template)
      .references.filter(({ root, optional, guarded }) => root === 'state' && !optional && !guarded);
  for (const [name, plan] of Object.entries(pkg.operator.plans)) {
    const anyRun = anyRunOf(verification.sampleScope(name), name, plan);
    /** By template, the reads whose key has changed since it was applied. */
    const outdated = new Map<string, Reference[]>();
    for (const { task } of predictTasks(pkg, plan, anyRun, { cautious: true, undo: false })) {
      const changed = rememberedBy(task);
      for (const [template, reads] of outdated)
        reads.push(...readsOfState(template).filter(({ path: [key = ''] }) => Object.hasOwn(changed, key)));
      const existing = appliedTemplates(task).filter((template) => pkg.templates.names.includes(template));
      for (const template of existing) outdated.set(template, []);
    }
    for (const { place, path } of [...outdated.values()].flat()) {
      findings.warn(
        'name',
        place,
        `plan ${name} changes state.${path[0]} after it has applied this, so the object keeps the old value: apply it after the Remember`,
      );
    }
  }
}

/** Warns of a rollout that always stores a key's first value, and so takes back what a failover or another plan stored. */
function checkResets({ findings, definition, pkg }: Verification): void {
  const { operator, operatorFile } = definition;
  const stores = allSteps(operator).flatMap((placed) =>
    tasksOfPlan(operator, placed.planName)
      .filter(({ name }) => placed.step.tasks?.includes(name))
      .flatMap((task) =>
        Object.entries(rememberedBy(task)).map(([key, value]) => ({ ...placed, task, key, value })),
      ),
  );
  const isFixed = (value: Json): boolean =>
    textsIn(value, []).every(({ text }) =>
      pkg.templates.surveyText(text).references.every(({ root }) => root === 'instance'),
    );
  for (const { planName, phase, step, task, key, value } of stores) {
    const isAlways = phase !== undefined && phase.when === undefined && step.when === undefined;
    if (!ROLLOUT_PLANS.has(planName) || !isAlways || value === null || !isFixed(value)) continue;
    const other = stores.find(
      (each) => each.key === key && !ROLLOUT_PLANS.has(each.planName) && !sameJson(each.value, value),
    );
    if (!other) continue;
    findings.warn(
      'name',
      operatorFile.keyPlace(['tasks', operator.tasks.indexOf(task), 'spec', key]),
      `plan ${planName} can run again, and would overwrite the state.${key} that plan ${other.planName} stored: give the step when: '!has(state.${key})'`,
    );
  }
}
