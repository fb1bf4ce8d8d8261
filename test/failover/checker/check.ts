// The checker. It judges only what clients saw, and knows nothing of kplan, the operator or the faults.
import type { Ack, History } from './history.ts';

export interface Defect {
  kind: 'lost-commit' | 'two-primaries' | 'not-in-set';
  detail: string;
}

const describe = ({ row, server, term }: Ack) => `row ${row} (${server}, term ${term})`;

/** The losses that `mayLose` allows: the last writes of a former primary, which no server has. */
export function allowedLosses({ acks, marker, readings, mayLose }: History): Ack[] {
  if (!marker || mayLose === undefined) return [];
  const stored = new Set(
    Object.values(readings).flatMap((reading) => ('rows' in reading ? reading.rows : [])),
  );
  const primaryOf = ({ process, term }: Ack) => `${process} ${term}`;
  const inOrder = acks.toSorted((a, b) => a.acknowledged - b.acknowledged);
  const ends = new Map(inOrder.map((ack) => [primaryOf(ack), ack.acknowledged]));
  return inOrder.filter(
    (ack) =>
      !stored.has(ack.row) &&
      primaryOf(ack) !== primaryOf(marker) &&
      ends.get(primaryOf(ack))! - ack.acknowledged <= mayLose,
  );
}

function lostCommits(history: History): Defect[] {
  const { acks, marker, readings } = history;
  const allowed = new Set(allowedLosses(history));
  return Object.entries(readings).flatMap(([server, reading]) => {
    if (!marker || 'error' in reading) return [];
    const rows = new Set(reading.rows);
    // A server that is behind has lost nothing yet.
    if (!rows.has(marker.row) && !reading.isPrimary) return [];
    const lost = acks
      .filter((ack) => ack === marker || ack.acknowledged < marker.sent)
      .filter((ack) => !rows.has(ack.row) && !allowed.has(ack));
    if (lost.length === 0) return [];
    return {
      kind: 'lost-commit',
      detail: `${server} lacks ${lost.length} acknowledged, first ${describe(lost[0]!)}`,
    };
  });
}

/** An answer may arrive late. So a former primary is at fault only for a write that was sent after its successor had answered. */
function twoPrimaries({ acks }: History): Defect[] {
  const firstOfTerm = new Map<number, Ack>();
  for (const ack of acks.toSorted((a, b) => b.acknowledged - a.acknowledged)) firstOfTerm.set(ack.term, ack);
  const firsts = [...firstOfTerm.values()];
  const found = new Map<string, Defect>();
  for (const ack of acks) {
    const rival = firsts.find(({ term, server, acknowledged }) =>
      term === ack.term ? server !== ack.server : term > ack.term && acknowledged < ack.sent,
    );
    const key = `${ack.server} ${ack.term}`;
    if (!rival || found.has(key)) continue;
    found.set(key, {
      kind: 'two-primaries',
      detail: `${describe(ack)} was acknowledged after ${describe(rival)}`,
    });
  }
  return [...found.values()];
}

function notInSet({ marker, readings }: History): Defect[] {
  const details = Object.entries(readings).flatMap(([server, reading]) => {
    if ('error' in reading) return `${server} cannot be read: ${reading.error}`;
    return !marker || reading.rows.includes(marker.row)
      ? []
      : `${server} has not received ${describe(marker)}`;
  });
  const primaries = Object.values(readings).filter((reading) => 'isPrimary' in reading && reading.isPrimary);
  if (primaries.length !== 1) details.push(`${primaries.length} servers are primary`);
  if (!marker) details.push('no write is acknowledged through the Service');
  return details.map((detail) => ({ kind: 'not-in-set', detail }));
}

export function check(history: History): Defect[] {
  return [lostCommits, twoPrimaries, notInSet].flatMap((rule) => rule(history));
}
