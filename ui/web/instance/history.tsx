// This module lists an Instance's runs, with who asked for each and what it changed.
import type { VNode } from 'preact';
import type { HistoryEntry, InstanceId, InstanceView } from '../../api/views.ts';
import { Changes } from '../parts/diff.tsx';
import { Link } from '../parts/link.tsx';
import { runLook } from '../parts/looks.ts';
import { Card, Quiet } from '../parts/notice.tsx';
import { Status } from '../parts/status.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { Duration, When } from '../parts/time.tsx';
import { runPath } from '../state/routes.ts';

function columnsFor(id: InstanceId): Column<HistoryEntry>[] {
  return [
    [
      'Run',
      ({ name, plan }) => (
        <>
          <Link to={runPath({ ...id, run: name })}>{plan}</Link>
          <p class="second">{name}</p>
        </>
      ),
    ],
    [
      'State',
      ({ state, message }) => (
        <>
          <Status look={runLook(state)} />
          <p class="message second clamped" title={message}>
            {message}
          </p>
        </>
      ),
    ],
    ['Changes', ({ changes }) => changes.length > 0 && <Changes changes={changes} />],
    ['Asked by', ({ askedBy }) => askedBy],
    ['Started', ({ startedAt }) => startedAt && <When time={startedAt} />],
    ['Duration', (run) => <Duration of={run} />],
  ];
}

export function History({ id, view: { history } }: { id: InstanceId; view: InstanceView }): VNode {
  return (
    <Card title="History">
      {history.length === 0 ? (
        <Quiet>No plan has run yet.</Quiet>
      ) : (
        <Table rows={history} keyOf={({ name }) => name} columns={columnsFor(id)} />
      )}
    </Card>
  );
}
