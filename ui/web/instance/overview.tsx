// This module is the first tab of an Instance: its objects, conditions, latest runs, children and stored state.
import type { VNode } from 'preact';
import type { ConditionView, HistoryEntry, InstanceId, InstanceRow, InstanceView } from '../../api/views.ts';
import { causeOf } from '../list/rows.ts';
import { Link } from '../parts/link.tsx';
import { CONDITION_LOOKS, INSTANCE_LOOKS, runLook } from '../parts/looks.ts';
import { Card, Quiet } from '../parts/notice.tsx';
import { Mark, Status } from '../parts/status.tsx';
import { When } from '../parts/time.tsx';
import { Values } from '../parts/values.tsx';
import { instancePath, runPath } from '../state/routes.ts';
import { Objects } from './objects.tsx';

const LATEST_RUNS = 5;

function Conditions({ conditions }: { conditions: ConditionView[] }): VNode {
  return (
    <Card title="Conditions">
      {conditions.length === 0 && <Quiet>Nothing has reported on this Instance yet.</Quiet>}
      <ul class="items">
        {conditions.map(({ type, title, tone, message, since }) => (
          <li key={type}>
            <Mark look={CONDITION_LOOKS[tone]} />
            <div>
              <b>{title}</b>
              <p class="message second">{message}</p>
            </div>
            <When time={since} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

function LatestRuns({ id, history }: { id: InstanceId; history: HistoryEntry[] }): VNode {
  return (
    <Card title="Latest runs" aside={<Link to={instancePath(id, 'history')}>See all</Link>}>
      {history.length === 0 && <Quiet>No plan has run yet.</Quiet>}
      <ul class="items">
        {history.slice(0, LATEST_RUNS).map((run) => (
          <li key={run.name}>
            <Mark look={runLook(run.state)} />
            <div>
              <Link to={runPath({ ...id, run: run.name })}>{run.plan}</Link>
            </div>
            <When time={run.startedAt ?? run.createdAt} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Children({ rows }: { rows: InstanceRow[] }): VNode {
  return (
    <Card title="Children">
      <ul class="items">
        {rows.map((row) => (
          <li key={row.key}>
            <div>
              <Link to={instancePath({ namespace: row.namespace, instance: row.name })}>{row.name}</Link>
              <p class="second">
                {row.operator} {row.version}
              </p>
              <p class="message second">{causeOf(row)}</p>
            </div>
            <Status look={INSTANCE_LOOKS[row.state]} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Overview({ id, view }: { id: InstanceId; view: InstanceView }): VNode {
  return (
    <div class="columns">
      <Objects part={view.objects} home={id.namespace} />
      <div class="stack">
        <Conditions conditions={view.conditions} />
        <LatestRuns id={id} history={view.history} />
        {view.children.length > 0 && <Children rows={view.children} />}
        {view.state.length > 0 && (
          <Card title="Stored state">
            <div class="card-body">
              <Values values={view.state.map(({ key, value }) => ({ name: key, value }))} />
            </div>
          </Card>
        )}
      </div>
    </div>
  );
}
