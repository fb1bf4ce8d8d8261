// This module shows an Instance's plans, and the schedules and triggers that start them.
import type { VNode } from 'preact';
import type { InstanceId, InstanceView, PlanView, ScheduleView, TriggerView } from '../../api/views.ts';
import { ActionButton } from '../actions/button.tsx';
import { Link } from '../parts/link.tsx';
import { TRIGGER_LOOKS } from '../parts/looks.ts';
import { Card, Loaded, Quiet } from '../parts/notice.tsx';
import { Status } from '../parts/status.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { When } from '../parts/time.tsx';
import { runPath } from '../state/routes.ts';

function timeOrNever(time: string | undefined): VNode {
  return time ? <When time={time} /> : <span class="muted">Never</span>;
}

function NextRun({ nextRun, problem }: ScheduleView): VNode {
  if (!problem) return timeOrNever(nextRun);
  return (
    <>
      <Status look={['Will not run', 'warning', 'warn']} />
      <p class="message second">{problem}</p>
    </>
  );
}

const SCHEDULE_COLUMNS: Column<ScheduleView>[] = [
  ['Plan', ({ plan }) => <b>{plan}</b>],
  [
    'Schedule',
    ({ cron, timeZone }) => (
      <>
        <code>{cron}</code> <span class="tag">{timeZone}</span>
      </>
    ),
  ],
  ['Next run', NextRun],
  ['Last success', ({ lastSuccess }) => timeOrNever(lastSuccess)],
  ['Last failure', ({ lastFailure }) => timeOrNever(lastFailure)],
];

function triggerColumns(id: InstanceId): Column<TriggerView>[] {
  return [
    ['Trigger', ({ name }) => <b>{name}</b>],
    ['Plan', ({ plan }) => plan],
    [
      'State',
      ({ state, message }) => (
        <>
          <Status look={TRIGGER_LOOKS[state]} />
          <p class="message second">{message}</p>
        </>
      ),
    ],
    ['Firings', ({ firings }) => firings],
    [
      'Last run',
      ({ lastRun, endedAt }) =>
        lastRun ? (
          <Link to={runPath({ ...id, run: lastRun })}>{endedAt ? <When time={endedAt} /> : lastRun}</Link>
        ) : (
          timeOrNever(endedAt)
        ),
    ],
  ];
}

function PlanItem({ plan, mayRun }: { plan: PlanView; mayRun: boolean }): VNode {
  return (
    <li>
      <div>
        <b>{plan.name}</b>
        <p class="message second">{plan.description}</p>
      </div>
      {mayRun && <ActionButton action="trigger" plan={plan.name} />}
    </li>
  );
}

export function Plans({ id, view }: { id: InstanceId; view: InstanceView }): VNode {
  const mayRun = view.actions.includes('trigger');
  return (
    <div class="stack">
      <Card title="Plans">
        <Loaded part={view.plans}>
          {(plans) => (
            <ul class="items">
              {plans.map((plan) => (
                <PlanItem key={plan.name} plan={plan} mayRun={mayRun} />
              ))}
            </ul>
          )}
        </Loaded>
      </Card>
      <Card title="Schedules">
        <Loaded part={view.schedules}>
          {(rows) =>
            rows.length === 0 ? (
              <Quiet>No plan has a schedule.</Quiet>
            ) : (
              <Table
                rows={rows}
                keyOf={({ plan, cron, timeZone }) => `${plan} ${cron} ${timeZone}`}
                columns={SCHEDULE_COLUMNS}
              />
            )
          }
        </Loaded>
      </Card>
      <Card title="Triggers">
        <Loaded part={view.triggers}>
          {(rows) =>
            rows.length === 0 ? (
              <Quiet>This package has no triggers.</Quiet>
            ) : (
              <Table rows={rows} keyOf={({ name }) => name} columns={triggerColumns(id)} />
            )
          }
        </Loaded>
      </Card>
    </div>
  );
}
