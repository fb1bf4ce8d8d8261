// This module says whether a page is live, and if not, why and what helps.
import type { VNode } from 'preact';
import type { ConnectionState } from '../../api/streams.ts';
import type { Liveness } from '../state/stream.ts';
import { Command } from './command.tsx';
import type { IconName } from './icon.tsx';
import { Empty, Notice } from './notice.tsx';

type Trouble = [title: string, icon: IconName, help: string];

const RETRIES = 'This page keeps trying, and continues by itself.';

const TROUBLES: Record<Exclude<ConnectionState, 'live'>, Trouble> = {
  connecting: ['Connecting…', 'clock', ''],
  lost: ['The cluster cannot be reached', 'offline', RETRIES],
  expired: ['Your login has expired', 'lock', `Sign in to the cluster again. ${RETRIES}`],
  forbidden: ['You are not allowed to see this', 'lock', "Ask the cluster's administrator for access."],
  noCrds: ['kplan is not set up in this cluster', 'box', 'This page continues by itself once it is.'],
  serverGone: [
    'The connection to kplan ui is lost',
    'offline',
    'If you start kplan ui again, open the address that it prints.',
  ],
  badToken: ['This page needs a valid token', 'lock', ''],
};

export function LiveMark({ connection: { state, staleSince } }: { connection: Liveness }): VNode {
  const isFirstTry = state === 'connecting' && staleSince === undefined;
  const word = isFirstTry ? 'Connecting' : 'Not live';
  return (
    <span class={`live-mark ${state === 'live' ? 'is-live' : ''}`} role="status" aria-label="Connection">
      {state === 'live' ? 'Live' : word}
    </span>
  );
}

/** Stays above the old data for as long as that is stale. */
export function StaleBanner({ connection }: { connection: Liveness }): VNode | null {
  const { state, message, command, staleSince } = connection;
  if (state === 'live' || (state === 'connecting' && staleSince === undefined)) return null;
  const [title, icon, help] = TROUBLES[state];
  const age =
    staleSince === undefined ? 'may be out of date' : `is from ${new Date(staleSince).toLocaleTimeString()}`;
  return (
    <div class="stale-banner">
      <Notice role="alert" tone="warn" icon={icon} title={title}>
        <p>
          What you see {age}. {help}
        </p>
        {message && <p class="message muted">{message}</p>}
        {command && <Command text={command} />}
      </Notice>
    </div>
  );
}

/** Takes the place of a page that has no data. */
export function NoData({ connection: { state, message, command } }: { connection: Liveness }): VNode {
  if (state === 'live' || state === 'connecting') return <p class="loading">Loading…</p>;
  const [title, icon, help] = TROUBLES[state];
  return (
    <div role="alert">
      <Empty isPage icon={icon} title={title}>
        {message && <p class="message">{message}</p>}
        <p>{help}</p>
        {command && <Command text={command} />}
      </Empty>
    </div>
  );
}
