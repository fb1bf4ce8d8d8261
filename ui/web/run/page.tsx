// This module is the page of one run.
import type { VNode } from 'preact';
import type { RunView } from '../../api/run-view.ts';
import type { RunId } from '../../api/views.ts';
import { ActionButton } from '../actions/button.tsx';
import { RunDialog } from '../actions/dialogs.tsx';
import { Link, Tabs } from '../parts/link.tsx';
import { runLook } from '../parts/looks.ts';
import { Empty } from '../parts/notice.tsx';
import { Heading, Page } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { Duration, When } from '../parts/time.tsx';
import { instancePath, RUN_TABS, runPath, type RunTab, withQuery } from '../state/routes.ts';
import { useStream } from '../state/stream.ts';
import { withLogEvent } from './log-lines.ts';
import { Summary } from './summary.tsx';
import { LogsTab, PlanTab } from './tabs.tsx';
import { Timeline } from './timeline.tsx';

const TABS = {
  plan: ['Plan', PlanTab],
  timeline: ['Timeline', Timeline],
  logs: ['Logs', LogsTab],
} as const;

const ACTIONS = ['cancel', 'resume', 'approve'] as const;

function Facts({ view }: { view: RunView }): VNode {
  const { name, startedAt, createdAt, finishedAt, deadline, askedBy, trigger } = view;
  return (
    <>
      <li>{name}</li>
      <li>
        {startedAt ? 'Started' : 'Queued'} <When time={startedAt ?? createdAt} />
      </li>
      {startedAt && (
        <li>
          {finishedAt ? 'Took' : 'Running for'} <Duration of={view} />
        </li>
      )}
      {deadline && !finishedAt && (
        <li>
          Deadline <When time={deadline} />
        </li>
      )}
      <li>Asked by {askedBy}</li>
      {trigger?.saw && <li>It saw: {trigger.saw}</li>}
    </>
  );
}

function Run({ id, view, tab }: { id: RunId; view: RunView; tab: RunTab }): VNode {
  const logs = useStream({ topic: 'logs', ...id }, withLogEvent);
  const [, Content] = TABS[tab];
  const actions = ACTIONS.filter((action) => view.actions.includes(action));
  return (
    <div class="stack">
      <Heading
        trail={[
          ['Instances', '/'],
          [id.namespace, withQuery({ pathname: '/' }, { namespace: id.namespace })],
          [id.instance, instancePath(id)],
        ]}
        title={view.plan}
        status={<Status isBadge look={runLook(view.state)} />}
        actions={actions.map((action) => (
          <ActionButton
            key={action}
            action={action}
            isPrimary={action !== 'cancel' && action === actions.at(-1)}
          />
        ))}
      >
        <Facts view={view} />
      </Heading>
      <Summary view={view} />
      <Tabs
        tabs={RUN_TABS.map((each) => ({
          label: TABS[each][0],
          to: runPath(id, each),
          isCurrent: each === tab,
          count: each === 'logs' ? view.jobs.length : 0,
        }))}
      />
      <Content view={view} logs={logs} />
      <RunDialog id={id} />
    </div>
  );
}

export function RunPage({ id, tab }: { id: RunId; tab: RunTab }): VNode {
  const { data: view, connection } = useStream(
    { topic: 'run', ...id },
    (_: RunView | null | undefined, event) => event.view,
  );
  const gone = view === null && connection.state === 'live' && (
    <Empty isPage icon="search" title="This run does not exist">
      <p>
        Instance {id.instance} has no run {id.run}. kplan keeps only the last ten runs of each plan.
      </p>
      <Link to={instancePath(id, 'history')}>See the history of {id.instance}</Link>
    </Empty>
  );
  return (
    <Page title={view ? `${view.plan} · ${id.instance}` : id.run} connection={connection}>
      {view ? <Run id={id} view={view} tab={tab} /> : gone}
    </Page>
  );
}
