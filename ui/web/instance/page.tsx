// This module is the page of one Instance.
import type { VNode } from 'preact';
import type { InstanceId, InstanceView } from '../../api/views.ts';
import { ActionButton } from '../actions/button.tsx';
import { InstanceDialog } from '../actions/dialogs.tsx';
import { causeOf } from '../list/rows.ts';
import { Advice } from '../parts/command.tsx';
import { Link, Tabs } from '../parts/link.tsx';
import { INSTANCE_LOOKS } from '../parts/looks.ts';
import { Empty, Notice } from '../parts/notice.tsx';
import { Heading, Page } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { When } from '../parts/time.tsx';
import { INSTANCE_TABS, instancePath, type InstanceTab, runPath, withQuery } from '../state/routes.ts';
import { useStream } from '../state/stream.ts';
import { Drift } from './drift.tsx';
import { History } from './history.tsx';
import { Overview } from './overview.tsx';
import { Parameters } from './parameters.tsx';
import { Plans } from './plans.tsx';

interface Props {
  id: InstanceId;
  view: InstanceView;
}

const TABS: Record<InstanceTab, [label: string, content: (props: Props) => VNode]> = {
  overview: ['Overview', Overview],
  parameters: ['Parameters', Parameters],
  plans: ['Plans', Plans],
  history: ['History', History],
  drift: ['Drift', Drift],
};

const ACTIONS = ['rollback', 'update', 'trigger', 'resume'] as const;

/** Says why the Instance is not simply ready. */
function Cause({ id, view: { row, advice, isStalled } }: Props): VNode | null {
  const cause = causeOf(row);
  if (!cause && advice.length === 0) return null;
  const [word, icon, tone] = INSTANCE_LOOKS[row.state];
  const run = row.lastRun?.state === 'COMPLETE' ? undefined : row.lastRun;
  return (
    <Notice
      tone={tone}
      icon={icon}
      title={
        <>
          {word} {run?.name && <Link to={runPath({ ...id, run: run.name })}>Open the run of {run.plan}</Link>}
        </>
      }
    >
      {[...new Set([cause, ...row.warnings])].filter(Boolean).map((text) => (
        <p key={text} class="message">
          {text}
        </p>
      ))}
      {isStalled && (
        <p>
          <b>Nothing executes this work.</b> It continues when someone resumes it, or a controller starts.
        </p>
      )}
      <Advice advice={advice} />
    </Notice>
  );
}

function Instance({ id, view, tab }: Props & { tab: InstanceTab }): VNode {
  const { row, appVersion, history, drift, hasController } = view;
  const [, Content] = TABS[tab];
  const counts: Partial<Record<InstanceTab, number>> = {
    history: history.length,
    drift: drift.state === 'ready' ? drift.value.objects.length : 0,
  };
  const actions = ACTIONS.filter((action) => view.actions.includes(action));
  return (
    <div class="stack">
      <Heading
        trail={[
          ['Instances', '/'],
          [id.namespace, withQuery({ pathname: '/' }, { namespace: id.namespace })],
        ]}
        title={id.instance}
        status={<Status isBadge look={INSTANCE_LOOKS[row.state]} />}
        actions={actions.map((action) => (
          <ActionButton key={action} action={action} isPrimary={action === actions.at(-1)} />
        ))}
      >
        <li title={view.description}>
          {row.operator} {row.version}
        </li>
        {appVersion && <li>App version {appVersion}</li>}
        {row.parent && (
          <li>
            Child of <Link to={instancePath({ ...id, instance: row.parent })}>{row.parent}</Link>
          </li>
        )}
        <li>
          Created <When time={row.createdAt} />
        </li>
        {hasController === false && <li>No controller watches it</li>}
      </Heading>
      <Cause id={id} view={view} />
      <Tabs
        tabs={INSTANCE_TABS.map((each) => ({
          label: TABS[each][0],
          to: instancePath(id, each),
          isCurrent: each === tab,
          count: counts[each],
        }))}
      />
      <Content id={id} view={view} />
      <InstanceDialog id={id} view={view} />
    </div>
  );
}

export function InstancePage({ id, tab }: { id: InstanceId; tab: InstanceTab }): VNode {
  const { data: view, connection } = useStream(
    { topic: 'instance', ...id },
    (_: InstanceView | null | undefined, event) => event.view,
  );
  const gone = view === null && connection.state === 'live' && (
    <Empty isPage icon="search" title="This Instance does not exist">
      <p>
        Namespace {id.namespace} has no Instance {id.instance}. It may have been uninstalled.
      </p>
      <Link to="/">See all Instances</Link>
    </Empty>
  );
  return (
    <Page title={id.instance} connection={connection}>
      {view ? <Instance id={id} view={view} tab={tab} /> : gone}
    </Page>
  );
}
