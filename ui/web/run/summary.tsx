// This module says in a few lines what a run waits for, or how it ended.
import type { VNode } from 'preact';
import type { RunView } from '../../api/run-view.ts';
import { Advice } from '../parts/command.tsx';
import { runLook } from '../parts/looks.ts';
import { Notice } from '../parts/notice.tsx';
import { Duration } from '../parts/time.tsx';

function Title({ view: { state, cause, finishedAt } }: { view: RunView }): VNode {
  const word = state === 'IN_PROGRESS' ? 'Waiting' : runLook(state)[0];
  return (
    <>
      {word}
      {cause?.step && ` at ${cause.step}`}
      {cause?.since && !finishedAt && (
        <span class="muted">
          {' '}
          for <Duration of={{ startedAt: cause.since }} />, since {new Date(cause.since).toLocaleTimeString()}
        </span>
      )}
    </>
  );
}

function Executor({ executor }: Pick<RunView, 'executor'>): VNode | null {
  if (executor === 'here')
    return (
      <p class="second">
        No controller watches this Instance, so kplan ui executes the run. Keep it running until the run ends.
      </p>
    );
  if (executor !== 'nobody') return null;
  return (
    <p>
      <b>Nothing executes this run.</b> It continues when someone resumes it, or a controller starts.
    </p>
  );
}

/** It is there for as long as the run is active, so that the picture below it does not jump at each step. */
export function Summary({ view }: { view: RunView }): VNode {
  const [word, icon, tone] = runLook(view.state);
  // The title already names the step.
  const message = view.cause?.message.replace(`step ${view.cause.step}: `, '') ?? view.message;
  return (
    <>
      {(message || view.state !== 'COMPLETE') && (
        <section aria-label="Summary">
          <Notice tone={tone} icon={icon} title={view.cause ? <Title view={view} /> : word}>
            <p class="message run-message">{message}</p>
            <Executor executor={view.executor} />
            <Advice advice={view.advice} />
          </Notice>
        </section>
      )}
      {view.warnings.length > 0 && (
        <Notice tone="warn" icon="warning" title="Warnings">
          <p class="message">{view.warnings.join('\n')}</p>
        </Notice>
      )}
    </>
  );
}
