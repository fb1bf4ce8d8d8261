import { isActive, isFinished, type PlanRun } from '../../../engine/api/kplan-objects.ts';
import { type Line, styled } from '../line.ts';
import { FINAL_CHECK, outlineOf, type Part } from './outline.ts';
import { approvalHint, messageLines, openApprovals, runHeading, warningLine } from '../run-summary.ts';
import { durationOf, inState } from '../states.ts';
import type { Detail } from './step-details.ts';

// A task may give this many new reasons at once, and after that one in each period.
const BURST = 5;
const PERIOD = 10_000;

/** Turns the successive states of one run into a line for each change, for logs and pipes. */
export class ChangeLog {
  readonly #said = new Set<string>();
  /** For each waiting task, the time up to which it has used its share of lines. */
  readonly #spent = new Map<string, number>();

  /** Call it again later with the same run, and it gives the reasons that it has held back. */
  next(run: PlanRun, now: number): Line[] {
    const { state = 'PENDING', warnings = [] } = run.status ?? {};
    const lines = this.#opening(run, now);
    for (const part of outlineOf(run)) {
      lines.push(...this.#partLines(part, '', now));
      for (const step of part.steps) lines.push(...this.#partLines(step, part.position[0] ?? '', now));
    }
    lines.push(...warnings.filter((warning) => this.#isNew('warning', warning)).map(warningLine));
    const approvals = openApprovals(run);
    if (approvals.length > 0 && this.#isNew('approval', ...approvals)) lines.push([approvalHint(run)]);
    if (isFinished(state) && this.#isNew('finished')) lines.push(runHeading(run, now), ...messageLines(run));
    return lines;
  }

  #opening(run: PlanRun, now: number): Line[] {
    const { state = 'PENDING', message } = run.status ?? {};
    if (state === 'PENDING') {
      return message && this.#isNew('pending', message) ? [[...runHeading(run, now), `: ${message}`]] : [];
    }
    const started = [
      styled('bold', run.spec.instance),
      `  ${run.spec.plan}  started as run ${run.metadata.name}`,
    ];
    return this.#isNew('started') ? [started] : [];
  }

  #partLines(part: Part, outerItem: string, now: number): Line[] {
    const { path, state, startedAt = '' } = part;
    // A phase is told by its steps, unless it ends without them.
    if (state === 'PENDING' || (part.steps.length > 0 && part.details.length === 0)) return [];
    if (path === FINAL_CHECK && state !== 'FAILED') return this.#checkLines(part, now);
    const position = [outerItem.startsWith('item ') ? outerItem : '', ...part.position].filter(Boolean);
    const duration = isFinished(state) && state !== 'SKIPPED' ? durationOf(part, now) : '';
    const notes = [duration, ...position].filter(Boolean).map((note) => `  ${note}`);
    const changed = this.#isNew(path, startedAt, state, ...(isActive(state) ? position : []));
    const heading = changed ? [[`${path}  `, inState(state), ...notes]] : [];
    const details = part.details.flatMap((detail) => this.#detailLines(part, detail, now));
    return isActive(state) ? [...heading, ...details] : [...details, ...heading];
  }

  /** The check usually passes at once, and may be made twice. */
  #checkLines(part: Part, now: number): Line[] {
    const ended = isFinished(part.state) && this.#isNew(part.path, part.state);
    const details = part.details.flatMap((detail) => this.#detailLines(part, detail, now));
    return ended ? [...details, [`${part.path}  `, inState(part.state)]] : details;
  }

  #detailLines({ path, position, startedAt = '' }: Part, detail: Detail, now: number): Line[] {
    const { text, style, log = [], waiting } = detail;
    const key = waiting ? [path, startedAt, ...position, 'waits', text] : [path, text];
    if (this.#said.has(key.join('\n')) || (waiting && !this.#mayTell(`${path}/${waiting.task}`, now)))
      return [];
    this.#isNew(...key);
    const texts = text.trimEnd().split('\n');
    return [
      ...texts.map((one) => [`${path}  `, style ? styled(style, one) : one]),
      ...log.map((one) => [`${path}  `, styled('dim', '│ '), one]),
    ];
  }

  #mayTell(task: string, now: number): boolean {
    const spent = Math.max(this.#spent.get(task) ?? -Infinity, now - BURST * PERIOD) + PERIOD;
    if (spent > now) return false;
    this.#spent.set(task, spent);
    return true;
  }

  #isNew(...key: string[]): boolean {
    const size = this.#said.size;
    return this.#said.add(key.join('\n')).size > size;
  }
}
