// Draws a plan as a Mermaid flowchart.
import { planOf } from '../../package/offline-scope.ts';
import { tasksOfPlan } from '../../package/outline.ts';
import type { Package, Phase, Step, Task } from '../../package/package.ts';

/** Mermaid reads quotes, HTML and Markdown in a label, so anything unusual becomes an entity. */
function label(lines: (string | false | undefined)[]): string {
  const escaped = lines.map((line) =>
    (line || '')
      .replaceAll(/\s+/g, ' ')
      .replaceAll(/[^\w .,:=!()/+'?-]/gu, (sign) => `#${sign.codePointAt(0)};`),
  );
  return `["${escaped.filter(Boolean).join('<br/>')}"]`;
}

function controls({ when, forEach, atomic }: Phase | Step): (string | false | undefined)[] {
  return [forEach && `for each of ${forEach}`, when && `when ${when}`, atomic && 'atomic'];
}

function chain(ids: string[]): string[] {
  return ids.length > 1 ? [ids.join(' --> ')] : [];
}

/** A step that is its own task has the task's name already, so the kind is shown. */
function workOf({ name, plan, tasks }: Step, known: Task[]): string {
  if (plan !== undefined) return `plan ${plan}`;
  const own = known.find((task) => task.plan !== undefined && task.name === name && tasks[0] === name);
  return own?.kind ?? tasks.join(', ');
}

/** Returns the step's box, and the boxes of the steps that undo it. */
function boxes(id: string, step: Step, known: Task[]): string[] {
  const undo = step.undo ?? [];
  const ids = undo.map((_, index) => `${id}u${index}`);
  return [
    `${id}${label([step.name, `(${workOf(step, known)})`, ...controls(step)])}`,
    ...undo.flatMap((each, index) => boxes(`${id}u${index}`, each, known)),
    ...(undo.length > 0 ? [`${id} -. undo .-> ${ids.join(' --> ')}`] : []),
  ];
}

function group(id: string, phase: Phase, known: Task[]): string[] {
  const serial = phase.strategy !== 'parallel';
  const ids = phase.steps.map((_, index) => `${id}s${index}`);
  const steps = phase.steps.flatMap((step, index) => boxes(`${id}s${index}`, step, known));
  const title = [phase.name, !serial && 'parallel', ...controls(phase)].filter(Boolean).join(', ');
  const inner = [`direction ${serial ? 'LR' : 'TB'}`, ...steps, ...(serial ? chain(ids) : [])];
  return [`subgraph ${id}${label([title])}`, ...inner.map((line) => `  ${line}`), 'end'];
}

/** An arrow in the chart means "runs after". */
export function mermaidOf(pkg: Package, name: string): string {
  const plan = planOf(pkg, name);
  const known = tasksOfPlan(pkg.operator, name);
  const ids = plan.phases.map((_, index) => `p${index}`);
  const serial = plan.strategy !== 'parallel';
  const lines = [
    ...plan.phases.flatMap((phase, index) => group(`p${index}`, phase, known)),
    ...(serial ? chain(ids) : []),
  ];
  if (plan.finally?.length) {
    lines.push(...group('finally', { name: 'finally', steps: plan.finally }, known));
    lines.push(`${ids.slice(serial ? -1 : 0).join(' & ')} -.-> finally`);
  }
  const { triggers = [], schedules = [] } = pkg.operator;
  const starters = [
    ...triggers.flatMap((each) =>
      each.plan === name ? label([`trigger ${each.name}`, `when ${each.when}`]) : [],
    ),
    ...schedules.flatMap((each) => (each.plan === name && each.cron ? label(['schedule', each.cron]) : [])),
  ];
  const first = (serial ? ids.slice(0, 1) : ids).join(' & ');
  lines.push(...starters.map((text, index) => `start${index}${text} ==> ${first}`));
  return ['flowchart TB', ...lines.map((line) => `  ${line}`)].join('\n');
}
