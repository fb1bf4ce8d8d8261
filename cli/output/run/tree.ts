// This module draws a run as a tree, for a terminal and for `plan status`.
import { approve, openApprovals } from '../../../engine/api/explain/advice.ts';
import { isActive, isFinished, type PlanRun } from '../../../engine/api/kplan-objects.ts';
import { causeOf } from '../../../engine/api/explain/run-cause.ts';
import { type Line, paint, styled, textOf, wrap } from '../line.ts';
import { messageLines, runHeading, warningLine } from '../run-summary.ts';
import { ageOf, durationOf, inState, markOf } from '../states.ts';
import { adviceLines } from '../suggestion.ts';
import type { View } from './detail-level.ts';
import { outlineOf, type Part } from './outline.ts';
import type { Detail } from './step-details.ts';

/** A frame is the room in which a tree is drawn. */
export interface Frame extends View {
  width?: number;
  /** If the tree is taller, it leaves out the parts that are not active. */
  height?: number;
}

interface Drawing extends Frame {
  brief?: boolean;
  /** The wait or the failure of the part with this path is shown above the tree. */
  causePath?: string;
}

interface TreeLine {
  line: Line;
  /** It is the label of a step that is active or has failed. */
  isFocus?: boolean;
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
  if (open && part.isGroup && part.steps.length > 0) return [part.name, ...word, ...position];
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

function branches(parts: Part[], guide: string, frame: Drawing): TreeLine[] {
  return parts.flatMap((part, index) => {
    const last = index === parts.length - 1;
    const below = guide + (last ? '   ' : '│  ');
    const open = !frame.brief || isActive(part.state) || part.state === 'FAILED';
    const steps = open ? part.steps : [];
    const isCause = ({ waiting, style }: Detail): boolean =>
      part.path === frame.causePath && (waiting !== undefined || style === 'red');
    const details = (open ? shownDetails(part) : []).filter(
      (one) => !isCause(one) && (!frame.brief || one.waiting || one.style),
    );
    const line = [styled('dim', guide + (last ? '└─ ' : '├─ ')), ...label(part, steps.length > 0, frame.now)];
    return [
      { line, isFocus: steps.length === 0 && (isActive(part.state) || part.state === 'FAILED') },
      ...details
        .flatMap((detail) => detailLines(detail, below + (steps.length > 0 ? '│ ' : '  '), frame))
        .map((each) => ({ line: each })),
      ...branches(steps, below, frame),
    ];
  });
}

function warningLines({ status }: PlanRun): Line[] {
  return (status?.warnings ?? []).map(warningLine);
}

/** An active run's message only repeats that of a step. */
function footer(run: PlanRun): Line[] {
  return [
    ...warningLines(run),
    ...(isActive(run.status?.state) ? [] : messageLines(run)),
    ...(openApprovals(run).length > 0 ? adviceLines([approve(run)]) : []),
  ];
}

function rowsOf(lines: Line[], width = Infinity): number {
  return lines.reduce((rows, line) => rows + Math.max(Math.ceil(paint(line).length / width), 1), 0);
}

/** Returns as many lines as fit, from the first active step on. */
function excerpt(tree: TreeLine[], rows: number, width?: number): Line[] {
  const lines = tree.map(({ line }) => line);
  let start = Math.max(
    tree.findIndex(({ isFocus }) => isFocus),
    0,
  );
  let end = start;
  while (end < lines.length && rowsOf(lines.slice(start, end + 1), width) <= rows) end++;
  while (start > 0 && rowsOf(lines.slice(start - 1, end), width) <= rows) start--;
  return lines.slice(start, end);
}

/** Draws a run that is being followed. Its message comes last, where the cursor is. */
export function runTree(run: PlanRun, frame: Frame): Line[] {
  const { width, height = Infinity } = frame;
  const parts = outlineOf(run, frame);
  const heading = runHeading(run, frame.now);
  const end = footer(run);
  const whole = [heading, ...branches(parts, '', frame).map(({ line }) => line), ...end];
  if (rowsOf(whole, width) <= height) return whole;
  const brief = [...branches(parts, '', { ...frame, brief: true }), ...end.map((line) => ({ line }))];
  return [heading, ...excerpt(brief, height - rowsOf([heading], width), width)];
}

/** Returns the cause with the container's last lines, or the plan's message. */
function lead(run: PlanRun, frame: Frame): Line[] {
  const cause = causeOf(run);
  if (!cause?.message) return messageLines(run);
  const { message, log, since } = cause;
  const { state } = run.status ?? {};
  if (isFinished(state))
    return detailLines({ text: message, log, style: state === 'FAILED' ? 'red' : undefined }, '', frame);
  return detailLines({ text: message, log, waiting: { task: '', since } }, '', frame);
}

/** Draws a run for `plan status`: first its state, the cause and `remarks`, then its steps. */
export function statusTree(run: PlanRun, frame: Frame, remarks: Line[] = []): Line[] {
  const causePath = frame.verbose ? undefined : causeOf(run)?.step;
  const tree = branches(outlineOf(run, frame), '', { ...frame, causePath }).map(({ line }) => line);
  const top = [...lead(run, frame), ...remarks, ...warningLines(run)];
  return [runHeading(run, frame.now), ...top, ...(top.length > 0 && tree.length > 0 ? [[]] : []), ...tree];
}
