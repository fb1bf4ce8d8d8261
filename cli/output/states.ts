// This module gives each state its mark and colour, and writes durations.
import type { State } from '../../engine/api/kplan-objects.ts';
import { formatDuration } from '../../engine/util/duration.ts';
import { type Span, type Style, styled } from './line.ts';

const LOOKS: Record<State, [mark: string, style: Style]> = {
  PENDING: ['·', 'dim'],
  IN_PROGRESS: ['▸', 'cyan'],
  AWAITING_APPROVAL: ['?', 'yellow'],
  COMPLETE: ['✓', 'green'],
  FAILED: ['✗', 'red'],
  CANCELLED: ['■', 'yellow'],
  SKIPPED: ['-', 'dim'],
};

/** This is anything that begins and ends. */
export interface Timed {
  startedAt?: string;
  finishedAt?: string;
}

/** Text in a state's colour; without text, the state's name. A later release may add states. */
export function inState(state: State, text: string = state): Span {
  return Object.hasOwn(LOOKS, state) ? styled(LOOKS[state][1], text) : text;
}

export function markOf(state: State): Span {
  return inState(state, Object.hasOwn(LOOKS, state) ? LOOKS[state][0] : '·');
}

/** How long it took, or has taken so far; empty if it has not begun. */
export function durationOf({ startedAt, finishedAt }: Timed, now: number): string {
  if (!startedAt) return '';
  return finishedAt ? formatDuration(Date.parse(finishedAt) - Date.parse(startedAt)) : ageOf(startedAt, now);
}

/** In whole seconds, since it ticks while people read it. */
export function ageOf(time: string | undefined, now: number): string {
  return time ? formatDuration(Math.floor((now - Date.parse(time)) / 1000) * 1000) : '';
}
