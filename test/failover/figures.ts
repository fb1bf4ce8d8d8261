// Sums the outcomes up, and compares them with the targets.
import { everyRound, nameOf } from './schedule.ts';

/** What one fault did to one Instance. The durations are in seconds, and end with the first write that succeeds again. */
export interface Outcome {
  round: number;
  fault: string;
  duringUpdate?: boolean;
  instance: string;
  at: string;
  from: string;
  to: string;
  afterFault: number;
  /** From when Kubernetes marked the node as lost, if it did. */
  afterMark?: number;
  withoutWrites: number;
  load: number;
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)]! + sorted[Math.floor(sorted.length / 2)]!) / 2;
}

const seconds = (values: number[]) =>
  values.length === 0 ? '' : `${median(values).toFixed(1)} (${Math.max(...values).toFixed(1)})`;

/** A Markdown table with the median, and the worst in brackets, for each kind of round. */
export function tableOf(outcomes: Outcome[]) {
  const rows = everyRound.flatMap((name) => {
    const own = outcomes.filter((outcome) => nameOf(outcome) === name);
    const times = ['afterFault', 'afterMark', 'withoutWrites'].map((key) =>
      seconds(own.flatMap((it) => it[key] ?? [])),
    );
    const moved = own.filter(({ from, to }) => from !== to).length;
    return own.length === 0 ? [] : [[name, own.length, moved, ...times].map(String)];
  });
  const head = ['Fault', 'Count', 'New primary', 'After the fault', 'After the mark', 'Without writes'];
  const widths = head.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column]!.length)),
  );
  return [head, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`)
    .join('\n');
}

export const targetSeconds = 15;

/** The medians that have a target. Every fault of a kind counts, also during an update or with the controller killed. */
export function headlinesOf(outcomes: Outcome[]) {
  const dead = outcomes.filter(({ fault }) => ['process', 'container', 'pod', 'pod-forced'].includes(fault));
  return [
    { what: 'a dead process or pod', values: dead.map(({ afterFault }) => afterFault) },
    { what: 'a node is marked as lost', values: outcomes.flatMap(({ afterMark }) => afterMark ?? []) },
  ]
    .filter(({ values }) => values.length > 0)
    .map(({ what, values }) => ({ what, count: values.length, median: median(values) }));
}
