// This module shows a Job with its log.
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { counted } from '../../../engine/util/counted.ts';
import type { JobView } from '../../api/run-view.ts';
import { jobLook } from '../parts/looks.ts';
import { Status } from '../parts/status.tsx';
import { Duration } from '../parts/time.tsx';
import type { Stream } from '../state/stream.ts';
import type { Logs } from './log-lines.ts';

/** It follows new lines, unless the user has scrolled up to read. */
export function Log({ lines, label }: { lines: string[]; label: string }): VNode | null {
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  const text = useMemo(() => lines.join('\n'), [lines]);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  const onScroll = ({ currentTarget: log }: { currentTarget: HTMLElement }): void => {
    isAtEnd.current = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
  };
  if (lines.length === 0) return null;
  return (
    <pre ref={box} class="log" role="log" aria-live="off" aria-label={label} tabIndex={0} onScroll={onScroll}>
      {text}
    </pre>
  );
}

export function jobFacts({ step, attempt, exitCode }: JobView): string {
  const facts = [
    step,
    attempt > 1 && `attempt ${attempt}`,
    exitCode !== undefined && `exit code ${exitCode}`,
  ];
  return facts.filter(Boolean).join(' · ');
}

function logNote(job: JobView, { data, connection }: Stream<Logs>): string {
  const { state, message = '', staleSince } = connection;
  if (state !== 'live' && (state !== 'connecting' || staleSince)) return `This log is not live. ${message}`;
  const { source, lines = [], dropped = 0 } = data?.get(job.uid) ?? {};
  if (lines.length === 0)
    return job.result ? `No lines to show${source ? ` (${source})` : ''}.` : 'Waiting for its first line…';
  return `From ${source}${dropped > 0 ? `, without ${counted(dropped, 'earlier line')}` : ''}`;
}

export function Job({ job, logs }: { job: JobView; logs: Stream<Logs> }): VNode {
  return (
    <div class="job">
      <div class="line">
        <p>
          <span class="muted">Job</span> <b>{job.name}</b>
        </p>
        <Status look={jobLook(job)} />
      </div>
      <p class="second">
        {jobFacts(job)} · <Duration of={job} />
      </p>
      <Log lines={logs.data?.get(job.uid)?.lines ?? []} label={`Log of Job ${job.name}`} />
      <p class="second">{logNote(job, logs)}</p>
    </div>
  );
}
