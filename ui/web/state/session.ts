// This module reads once what stays the same while the server runs.
import { useEffect } from 'preact/hooks';
import type { Session } from '../../api/views.ts';
import { readSession } from '../server.ts';
import { createStore } from './store.ts';

const session = createStore<Session | undefined>(undefined);

export function useSession(): Session | undefined {
  return session.use();
}

/** Reads the session as soon as the server is known to answer. Until then, the page's stream says what is wrong. */
export function useSessionReader(serverAnswers: boolean): void {
  const isKnown = useSession() !== undefined;
  useEffect(() => {
    if (!serverAnswers || isKnown) return;
    readSession().then(
      (value) => session.set(value),
      () => {},
    );
  }, [serverAnswers, isKnown]);
}
