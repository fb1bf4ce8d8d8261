// This module draws the table of Instances. Only the rows in sight exist, so its cost does not grow with the list.
import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { InstanceRow } from '../../api/views.ts';
import { Icon } from '../parts/icon.tsx';
import { Link } from '../parts/link.tsx';
import { INSTANCE_LOOKS, runLook } from '../parts/looks.ts';
import { Mark, Status } from '../parts/status.tsx';
import { When } from '../parts/time.tsx';
import { useNow } from '../state/clock.ts';
import { instancePath, runPath } from '../state/routes.ts';
import { causeOf, visibleRange } from './rows.ts';

const COLUMNS = ['Instance', 'State', 'Operator', 'Last run', 'Schedule'];
const OVERDUE_AFTER = 60_000;

function ScheduleCell({ row: { nextScheduled: next, lastScheduled: last } }: { row: InstanceRow }): VNode {
  // Only a controller moves the time on, so one that is long past means that the schedule is not kept.
  const isOverdue = useNow() - Date.parse(next?.at ?? '') > OVERDUE_AFTER;
  return (
    <div role="cell" class="cell-schedule">
      {next && (
        <p class={isOverdue ? 'status tone-warn' : undefined}>
          {next.plan} {isOverdue && 'was due'} <When time={next.at} />
        </p>
      )}
      {last && (
        <p class={last.succeeded ? 'second' : 'second status tone-bad'} title={`Plan ${last.plan}`}>
          {last.succeeded ? 'last succeeded' : 'last failed'} <When time={last.at} />
        </p>
      )}
      {!next && !last && <p class="second">None</p>}
    </div>
  );
}

function Row({ row, index }: { row: InstanceRow; index: number }): VNode {
  const { namespace, name, lastRun, drift } = row;
  const id = { namespace, instance: name };
  const cause = causeOf(row);
  return (
    <div role="row" class="list-row" aria-rowindex={index + 2}>
      <div role="cell" class="cell-name" title={row.key}>
        <p>
          <Link to={instancePath(id)} class="row-link">
            {name}
          </Link>
        </p>
        <p class="second">{row.parent ? `${namespace} · in ${row.parent}` : namespace}</p>
      </div>
      <div role="cell" class="cell-state">
        <p>
          <Status look={INSTANCE_LOOKS[row.state]} />
          {drift && (
            <span class="tag tone-warn" title={drift}>
              <Icon name="drift" /> Drifted
            </span>
          )}
        </p>
        {cause && (
          <p class="second cause clamped" title={cause}>
            {cause}
          </p>
        )}
      </div>
      <div role="cell" class="cell-operator">
        <p>{row.operator}</p>
        <p class="second">{row.version}</p>
      </div>
      <div role="cell" class="cell-run">
        {lastRun && (
          <>
            <p>
              <Link to={lastRun.name ? runPath({ ...id, run: lastRun.name }) : instancePath(id, 'history')}>
                <Mark look={runLook(lastRun.state)} /> {lastRun.plan}
              </Link>
            </p>
            <p class="second">
              <When time={lastRun.finishedAt ?? lastRun.startedAt ?? lastRun.createdAt} />
            </p>
          </>
        )}
      </div>
      <ScheduleCell row={row} />
    </div>
  );
}

/** The style sheet decides how high a row is, because that depends on the window's width. */
function useWindow(body: RefObject<HTMLElement | null>): { top: number; height: number; rowHeight: number } {
  const [view, setView] = useState({ top: 0, height: innerHeight, rowHeight: 76 });
  useLayoutEffect(() => {
    const measure = (): void => {
      const row = body.current?.firstElementChild;
      if (!body.current || !row) return;
      const top = -body.current.getBoundingClientRect().top;
      setView({ top, height: innerHeight, rowHeight: row.getBoundingClientRect().height });
    };
    const stop = new AbortController();
    for (const event of ['scroll', 'resize']) addEventListener(event, measure, { signal: stop.signal });
    measure();
    return () => stop.abort();
  }, []);
  return view;
}

function moveWithArrows(event: KeyboardEvent): void {
  const row = (event.target as Element).closest('.list-row');
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector('a')?.focus();
}

export function InstanceTable({ rows }: { rows: InstanceRow[] }): VNode {
  const body = useRef<HTMLDivElement>(null);
  const [start, end] = visibleRange(rows.length, useWindow(body));
  const size = { '--rows': String(rows.length), '--rows-above': String(start) };
  return (
    <div class="card list" role="table" aria-label="Instances" aria-rowcount={rows.length + 1}>
      <div role="row" class="list-head" aria-rowindex={1}>
        {COLUMNS.map((column) => (
          <div key={column} role="columnheader">
            {column}
          </div>
        ))}
      </div>
      <div ref={body} role="rowgroup" class="list-body" style={size} onKeyDown={moveWithArrows}>
        {rows.slice(start, end).map((row, offset) => (
          <Row key={row.key} row={row} index={start + offset} />
        ))}
      </div>
    </div>
  );
}
