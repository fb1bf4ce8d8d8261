// This module gives components the time. It stands still while the data is stale, so that no duration grows on a guess.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { now } from '../server.ts';
import { createStore } from './store.ts';
import type { Liveness } from './stream.ts';

/** The connection of the page's stream. */
export const LivenessContext = createContext<Liveness>({ state: 'connecting' });

const ticks = createStore({});
setInterval(() => ticks.set({}), 1000);

export function useIsLive(): boolean {
  return useContext(LivenessContext).state === 'live';
}

/** The component is drawn again each second. */
export function useNow(): number {
  ticks.use();
  return useContext(LivenessContext).staleSince ?? now();
}
