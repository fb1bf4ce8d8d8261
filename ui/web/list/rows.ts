// This module keeps the rows of the list in order, and filters them. It is pure.
import { compareText } from '../../../engine/util/compare.ts';
import type { Scope, TopicEvents } from '../../api/streams.ts';
import { INSTANCE_STATES, type InstanceRow, type InstanceState } from '../../api/views.ts';

/** The rows are sorted, with what needs attention first. */
export interface List {
  rows: InstanceRow[];
  scope: Scope;
}

/** An empty value lets every row pass. `state` may also be `attention`. */
export interface Filter {
  q: string;
  namespace: string;
  operator: string;
  state: string;
}

export const ATTENTION = 'attention';

export function needsAttention(state: InstanceState): boolean {
  return INSTANCE_STATES.indexOf(state) <= INSTANCE_STATES.indexOf('warning');
}

function byUrgency(a: InstanceRow, b: InstanceRow): number {
  const rank = INSTANCE_STATES.indexOf(a.state) - INSTANCE_STATES.indexOf(b.state);
  return rank || compareText(a.namespace, b.namespace) || compareText(a.name, b.name);
}

/** The rows that stay are sorted already, so a small change costs about one pass over them. */
export function withEvent(list: List | undefined, event: TopicEvents['instances']): List {
  const { reset, changed, removed, scope } = event;
  const replaced = new Set([...removed, ...changed.map(({ key }) => key)]);
  const kept = reset || !list ? [] : list.rows.filter(({ key }) => !replaced.has(key));
  return { rows: kept.concat(changed).sort(byUrgency), scope };
}

export function filterOf(query: URLSearchParams): Filter {
  const value = (name: keyof Filter): string => query.get(name) ?? '';
  return { q: value('q'), namespace: value('namespace'), operator: value('operator'), state: value('state') };
}

/** Applies all but the state, so that the page can count each state among the matches. Every word must occur. */
export function matching(rows: InstanceRow[], { q, namespace, operator }: Filter): InstanceRow[] {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  return rows.filter((row) => {
    if ((namespace && row.namespace !== namespace) || (operator && row.operator !== operator)) return false;
    if (words.length === 0) return true;
    const text = `${row.key} ${row.operator} ${row.version} ${causeOf(row)}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

export function inState(rows: InstanceRow[], state: string): InstanceRow[] {
  if (!state) return rows;
  return rows.filter((row) => (state === ATTENTION ? needsAttention(row.state) : row.state === state));
}

export function causeOf({ cause, warnings, drift }: InstanceRow): string {
  return cause ?? warnings[0] ?? drift ?? '';
}

/** Returns the choices of a filter. The chosen value is among them even if no row has it. */
export function choicesOf(rows: InstanceRow[], field: 'namespace' | 'operator', chosen: string): string[] {
  return [...new Set(rows.map((row) => row[field])).add(chosen)].filter(Boolean).sort(compareText);
}

/** Returns the rows to draw, as a start and an end. `top` is how far the list has been scrolled out of the window. */
export function visibleRange(
  count: number,
  view: { top: number; height: number; rowHeight: number },
): [number, number] {
  // The spare rows keep a fast scroll filled, and give the Tab key somewhere to go.
  const spare = 8;
  const size = Math.ceil(view.height / view.rowHeight) + 2 * spare;
  const start = Math.max(0, Math.min(Math.floor(view.top / view.rowHeight) - spare, count - size));
  return [start, Math.min(count, start + size)];
}
