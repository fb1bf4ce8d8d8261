// Draws a plan as a Mermaid flowchart.
import type { Phase, Plan, Step } from '../../package/package.ts';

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

function group(id: string, phase: Phase): string[] {
  const serial = phase.strategy !== 'parallel';
  const ids = phase.steps.map((_, index) => `${id}s${index}`);
  const steps = phase.steps.map(
    (step, index) => `${ids[index]}${label([step.name, `(${step.tasks.join(', ')})`, ...controls(step)])}`,
  );
  const title = [phase.name, !serial && 'parallel', ...controls(phase)].filter(Boolean).join(', ');
  const inner = [`direction ${serial ? 'LR' : 'TB'}`, ...steps, ...(serial ? chain(ids) : [])];
  return [`subgraph ${id}${label([title])}`, ...inner.map((line) => `  ${line}`), 'end'];
}

/** An arrow in the chart means "runs after". */
export function mermaidOf(plan: Plan): string {
  const ids = plan.phases.map((_, index) => `p${index}`);
  const serial = plan.strategy !== 'parallel';
  const lines = [
    ...plan.phases.flatMap((phase, index) => group(`p${index}`, phase)),
    ...(serial ? chain(ids) : []),
  ];
  if (plan.finally?.length) {
    lines.push(...group('finally', { name: 'finally', steps: plan.finally }));
    lines.push(`${ids.slice(serial ? -1 : 0).join(' & ')} -.-> finally`);
  }
  return ['flowchart TB', ...lines.map((line) => `  ${line}`)].join('\n');
}
