// This module prints a run as a line for each change, for pipes and CI logs.
import { approve, openApprovals } from '../../../engine/api/explain/advice.ts';
import { isActive, isFinished, type PlanRun } from '../../../engine/api/kplan-objects.ts';
import { FINAL_CHECK } from '../../../engine/api/explain/run-cause.ts';
import { type Line, styled } from '../line.ts';
import { messageLines, runHeading, warningLine } from '../run-summary.ts';
import { durationOf, inState } from '../states.ts';
import { adviceLines } from '../suggestion.ts';
import { outlineOf, type Part } from './outline.ts';
import type { Detail } from './step-details.ts';

// A task may give this many new reasons at once, and after that one in each period.
const BURST = 5;
const PERIOD = 10_000;

// Most waits are over in a moment. The default output shows one after this many milliseconds.
const LASTING = 500;
// A step that has printed nothing for this long gets a line, even if it has no lasting reason.
const SILENCE = 5000;

/** A change log turns the successive states of one run into lines. */
export class ChangeLog {
  readonly #said = new Set<string>();
  /** For each waiting task, this is the time up to which it has used its share of lines. */
  readonly #spent = new Map<string, number>();
  /** For each waiting task, this is when it last got a line, or else when it began to wait. */
  readonly #lastLine = new Map<string, number>();
  readonly #hasWaited = new Set<string>();
  #isLast = false;

  constructor(private readonly verbose = false) {}

  /** For an unfinished run that is no longer followed, returns its latest reasons, also those that were held back. */
  last(run: PlanRun, now: number): Line[] {
    this.#isLast = true;
    return this.next(run, now);
  }

  /** Call it again later with the same run, and it gives the reasons that it has held back. */
  next(run: PlanRun, now: number): Line[] {
    const { state = 'PENDING', warnings = [] } = run.status ?? {};
    const lines = this.#opening(run, now);
    for (const part of outlineOf(run, { now, verbose: this.verbose, live: !this.#isLast }))
      lines.push(...this.#treeLines(part, '', now));
    lines.push(...warnings.filter((warning) => this.#isNew('warning', warning)).map(warningLine));
    const approvals = openApprovals(run);
    if (approvals.length > 0 && this.#isNew('approval', ...approvals))
      lines.push(...adviceLines([approve(run)]));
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

  /** A step that has called a plan ends after that plan's steps. */
  #treeLines(part: Part, outerItem: string, now: number): Line[] {
    const item = part.position.find((text) => text.startsWith('item ')) ?? outerItem;
    const inner = part.steps.flatMap((step) => this.#treeLines(step, item, now));
    const own = this.#partLines(part, outerItem, now);
    return !part.isGroup && isFinished(part.state) ? [...inner, ...own] : [...own, ...inner];
  }

  #partLines(part: Part, outerItem: string, now: number): Line[] {
    const { path, state, startedAt = '' } = part;
    const isShownBySteps = part.isGroup && state !== 'SKIPPED' && part.details.length === 0;
    if (state === 'PENDING' || isShownBySteps) return [];
    if (path === FINAL_CHECK && state !== 'FAILED') return this.#checkLines(part, now);
    const position = [outerItem, ...part.position].filter(Boolean);
    const duration = isFinished(state) && state !== 'SKIPPED' ? durationOf(part, now) : '';
    const notes = [duration, ...position].filter(Boolean).map((note) => `  ${note}`);
    const changed =
      this.#needsHeading(part, position, now) &&
      this.#isNew(path, startedAt, state, ...(isActive(state) ? position : []));
    const heading = changed ? [[`${path}  `, inState(state), ...notes]] : [];
    const details = part.details.flatMap((detail) => this.#detailLines(part, detail, now));
    return isActive(state) ? [...heading, ...details] : [...details, ...heading];
  }

  /** By default an active step needs no line of its own if it is quick, or if it says what it waits for. */
  #needsHeading({ path, state, startedAt = '', details }: Part, position: string[], now: number): boolean {
    if (this.verbose || !isActive(state) || position.length > 0 || state === 'AWAITING_APPROVAL') return true;
    if (details.some(({ waiting }) => waiting)) this.#hasWaited.add(path);
    return now - Date.parse(startedAt) >= SILENCE && !this.#hasWaited.has(path);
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
    const isHeld =
      !this.#said.has(key.join('\n')) &&
      waiting &&
      !this.#mayShow(`${path}/${startedAt}/${waiting.task}`, waiting, now);
    if (isHeld) return [];
    const texts = this.#isNew(...key) ? text.trimEnd().split('\n') : [];
    // A crash log arrives after its message. It is shown again neither with a later message nor with the failure.
    const logLines = this.#isNew(path, 'log', detail.job ?? '', ...log) ? log : [];
    return [
      ...texts.map((one) => [`${path}  `, style ? styled(style, one) : one]),
      ...logLines.map((one) => [`${path}  `, styled('dim', '│ '), one]),
    ];
  }

  #mayShow(task: string, { since = '', urgent }: NonNullable<Detail['waiting']>, now: number): boolean {
    if (this.#isLast) return true;
    const lastLine = this.#lastLine.get(task) ?? now;
    this.#lastLine.set(task, lastLine);
    const hasLasted = now - Date.parse(since) >= LASTING || now - lastLine >= SILENCE;
    if (!this.verbose && !urgent && !hasLasted) return false;
    const spent = Math.max(this.#spent.get(task) ?? -Infinity, now - BURST * PERIOD) + PERIOD;
    if (spent > now) return false;
    this.#spent.set(task, spent);
    this.#lastLine.set(task, now);
    return true;
  }

  #isNew(...key: string[]): boolean {
    const size = this.#said.size;
    return this.#said.add(key.join('\n')).size > size;
  }
}
