// This module shows all that is known of one box or frame of the picture.
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { JobView, RunNode } from '../../api/run-view.ts';
import { runLook } from '../parts/looks.ts';
import { Mark, Status } from '../parts/status.tsx';
import { Duration, When } from '../parts/time.tsx';
import { Values } from '../parts/values.tsx';
import type { Stream } from '../state/stream.ts';
import { Job, Log } from './job.tsx';
import type { Logs } from './log-lines.ts';

interface Props {
  node: RunNode;
  jobs: JobView[];
  logs: Stream<Logs>;
}

function Findings({ node, jobs, logs }: Props): VNode {
  const own = jobs.filter(({ uid }) => node.jobs.includes(uid));
  return (
    <>
      {node.message && <p class="message">{node.message}</p>}
      {node.since && !node.finishedAt && (
        <p class="second">
          Waiting for <Duration of={{ startedAt: node.since }} />
        </p>
      )}
      {own.length === 0 && <Log lines={node.log} label={`Last lines of ${node.name}`} />}
      <Values values={node.outputs} />
      {own.toReversed().map((job) => (
        <Job key={job.uid} job={job} logs={logs} />
      ))}
    </>
  );
}

/** `isChosen` says that the user picked the node, and not the page. */
export function Details({ node, jobs, logs, isChosen }: Props & { isChosen: boolean }): VNode {
  const card = useRef<HTMLElement>(null);
  // In a narrow window the details are below the picture.
  useEffect(() => {
    if (isChosen) card.current?.querySelector('header')?.scrollIntoView({ block: 'nearest' });
  }, [node.id, isChosen]);
  return (
    <section ref={card} class="card details" aria-label="Details">
      <header>
        <h2>{node.name}</h2>
        <Status look={runLook(node.state)} />
      </header>
      <div class="card-body stack tight">
        <ul class="facts">
          {node.startedAt && (
            <li>
              Started <When time={node.startedAt} />
            </li>
          )}
          {node.finishedAt && node.startedAt && (
            <li>
              Took <Duration of={node} />
            </li>
          )}
          {node.state === 'PENDING' && <li>It has not begun</li>}
          {node.notes.map((note) => (
            <li key={note}>{note}</li>
          ))}
        </ul>
        <Findings node={node} jobs={jobs} logs={logs} />
      </div>
      {node.children.map((child) => (
        <div key={child.id} class="card-body stack tight">
          <div class="line">
            <p>
              <Mark look={runLook(child.state)} /> <b>{child.name}</b>{' '}
              <span class="muted">{child.kind ? `${child.kind} task` : child.type}</span>
            </p>
            <Duration of={child} />
          </div>
          <Findings node={child} jobs={jobs} logs={logs} />
        </div>
      ))}
    </section>
  );
}
