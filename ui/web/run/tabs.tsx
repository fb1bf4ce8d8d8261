// This module fills two tabs of a run: the picture with its details, and the logs.
import type { VNode } from 'preact';
import type { RunNode, RunView } from '../../api/run-view.ts';
import { Changes } from '../parts/diff.tsx';
import { Card, Empty } from '../parts/notice.tsx';
import { useAddress } from '../state/address.ts';
import type { Stream } from '../state/stream.ts';
import { Details } from './details.tsx';
import { Job, Log } from './job.tsx';
import type { Logs } from './log-lines.ts';
import { Picture } from './picture.tsx';
import { Outputs, Proof } from './results.tsx';
import { drawnNodes, focusOf, shapeOfPlan } from './shapes.ts';

interface Props {
  view: RunView;
  logs: Stream<Logs>;
}

export function PlanTab({ view, logs }: Props): VNode {
  const step = useAddress().searchParams.get('step');
  const shape = shapeOfPlan(view.nodes, view.strategy);
  const chosen = drawnNodes(shape).find(({ node }) => node.id === step)?.node;
  const shown = chosen ?? (view.proof ? undefined : focusOf(shape));
  return (
    <div class="columns">
      {view.nodes.length > 0 ? (
        <Picture shape={shape} selected={chosen?.id} />
      ) : (
        <Empty icon="clock" title={view.finishedAt ? 'No step has run' : 'The run has not begun'} />
      )}
      <div class="stack side">
        {shown && <Details node={shown} jobs={view.jobs} logs={logs} isChosen={shown === chosen} />}
        {view.proof && <Proof proof={view.proof} home={view.namespace} />}
        <Outputs outputs={view.outputs} />
        {view.changes.length > 0 && (
          <Card title={view.changes.every(({ what }) => what === 'argument') ? 'Arguments' : 'Changes'}>
            <div class="card-body">
              <Changes changes={view.changes} />
            </div>
          </Card>
        )}
      </div>
    </div>
  );
}

/** Returns the tasks that have recorded lines without a Job, such as commands in pods. */
function withOwnLines(nodes: RunNode[]): RunNode[] {
  return nodes.flatMap((node) => [
    ...(node.log.length > 0 && node.jobs.length === 0 ? [node] : []),
    ...withOwnLines(node.children),
  ]);
}

export function LogsTab({ view, logs }: Props): VNode {
  const others = withOwnLines(view.nodes);
  if (view.jobs.length + others.length === 0)
    return (
      <Empty icon="box" title="No logs">
        <p>{view.finishedAt ? 'This run started no Job.' : 'This run has not started a Job yet.'}</p>
      </Empty>
    );
  return (
    <div class="stack logs">
      {view.jobs.map((job) => (
        <div key={job.uid} class="card card-body">
          <Job job={job} logs={logs} />
        </div>
      ))}
      {others.map(({ id, kind, name, log }) => (
        <div key={id} class="card card-body job">
          <p>
            <span class="muted">{kind}</span> <b>{name}</b>
          </p>
          <Log lines={log} label={`Last lines of ${name}`} />
        </div>
      ))}
    </div>
  );
}
