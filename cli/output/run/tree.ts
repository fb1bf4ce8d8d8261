import { isActive, type PlanRun } from '../../../engine/api/kplan-objects.ts';
import { type Line, paint, styled, textOf, wrap } from '../line.ts';
import { outlineOf, type Part } from './outline.ts';
import { approvalHint, messageLines, openApprovals, runHeading, warningLine } from '../run-summary.ts';
import { ageOf, durationOf, inState, markOf } from '../states.ts';
import type { Detail } from './step-details.ts';

export interface Frame {
  now: number;
  width?: number;
  /** If the tree is taller, it leaves out what is not at work. */
  height?: number;
}

interface Drawing extends Frame {
  brief: boolean;
}

const MOST_DETAILS = 12;

function detailLines({ text, style, log = [], waiting }: Detail, guide: string, frame: Drawing): Line[] {
  const room = (frame.width ?? Infinity) - guide.length;
  const pieces = (whole: string, width: number): string[] =>
    whole.split('\n').flatMap((line) => wrap(textOf(line).replaceAll('\t', '  '), width));
  const age = waiting?.since ? ` (for ${ageOf(waiting.since, frame.now)})` : '';
  return [
    ...pieces(text.trimEnd() + age, room).map((piece) => [
      styled('dim', guide),
      style ? styled(style, piece) : piece,
    ]),
    ...(frame.brief ? log.slice(-2) : log)
      .flatMap((line) => pieces(line, room - 2))
      .map((piece) => [styled('dim', `${guide}│ `), piece]),
  ];
}

function label(part: Part, open: boolean, now: number): Line {
  const word = part.state === 'SKIPPED' || part.state === 'CANCELLED' ? ['  ', inState(part.state)] : [];
  const position = part.position.map((text) => `  ${text}`);
  if (open && part.steps.length > 0) return [part.name, ...word, ...position];
  const duration = part.state === 'SKIPPED' ? '' : durationOf(part, now);
  return [
    markOf(part.state),
    ` ${part.name}`,
    ...word,
    styled('dim', duration && `  ${duration}`),
    ...position,
  ];
}

function shownDetails({ details }: Part): Detail[] {
  const hidden = details.length - MOST_DETAILS;
  if (hidden <= 1) return details;
  return [
    { text: `… and ${hidden} more before these (see "kplan plan logs")`, style: 'dim' },
    ...details.slice(hidden),
  ];
}

function branches(parts: Part[], guide: string, frame: Drawing): Line[] {
  return parts.flatMap((part, index) => {
    const last = index === parts.length - 1;
    const below = guide + (last ? '   ' : '│  ');
    const open = !frame.brief || isActive(part.state) || part.state === 'FAILED';
    const steps = open ? part.steps : [];
    const details = open ? shownDetails(part).filter((one) => !frame.brief || one.waiting || one.style) : [];
    return [
      [styled('dim', guide + (last ? '└─ ' : '├─ ')), ...label(part, steps.length > 0, frame.now)],
      ...details.flatMap((detail) => detailLines(detail, below + (steps.length > 0 ? '│ ' : '  '), frame)),
      ...branches(steps, below, frame),
    ];
  });
}

/** The run's own message, unless a step has said it. */
function footer(run: PlanRun): Line[] {
  const { state, message = '', warnings = [] } = run.status ?? {};
  const { phases = [], finalCheck, finally: last = [] } = run.status ?? {};
  const told = [...phases.flatMap(({ steps }) => steps), finalCheck, ...last].some(
    (part) => part?.message && message.endsWith(part.message),
  );
  const repeats = told && (isActive(state) || state === 'FAILED');
  return [
    ...warnings.map(warningLine),
    ...(repeats ? [] : messageLines(run)),
    ...(openApprovals(run).length > 0 ? [[approvalHint(run)]] : []),
  ];
}

function rowsOf(lines: Line[], width = Infinity): number {
  return lines.reduce((rows, line) => rows + Math.max(Math.ceil(paint(line).length / width), 1), 0);
}

/** The lines from the first step at work on, as many as fit. */
function excerpt(lines: Line[], rows: number, width?: number): Line[] {
  const atWork = lines.findIndex((line) => /^[│├└─ ]+─ [▸?✗] /.test(paint(line)));
  let start = Math.max(atWork, 0);
  let end = start;
  while (end < lines.length && rowsOf(lines.slice(start, end + 1), width) <= rows) end++;
  while (start > 0 && rowsOf(lines.slice(start - 1, end), width) <= rows) start--;
  return lines.slice(start, end);
}

export function runTree(run: PlanRun, frame: Frame): Line[] {
  const { width, height = Infinity } = frame;
  const parts = outlineOf(run);
  const heading = runHeading(run, frame.now);
  const end = footer(run);
  const whole = [heading, ...branches(parts, '', { ...frame, brief: false }), ...end];
  if (rowsOf(whole, width) <= height) return whole;
  const brief = [...branches(parts, '', { ...frame, brief: true }), ...end];
  return [heading, ...excerpt(brief, height - rowsOf([heading], width), width)];
}
