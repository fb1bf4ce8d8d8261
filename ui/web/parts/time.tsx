// This module shows times that follow the clock.
import type { VNode } from 'preact';
import { useNow } from '../state/clock.ts';
import { durationText, relativeTime, type Timed } from './time-text.ts';

const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

export function When({ time }: { time: string }): VNode {
  const date = Date.parse(time);
  return (
    <time dateTime={time} title={Number.isNaN(date) ? time : EXACT.format(date)}>
      {relativeTime(time, useNow())}
    </time>
  );
}

export function Duration({ of }: { of: Timed }): VNode {
  return <span class="duration">{durationText(of, useNow())}</span>;
}
