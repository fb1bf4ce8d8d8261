import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { abortable } from '../../../engine/util/abort.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

async function reasonOfAbortedWait(lasting: AbortSignal, when: string) {
  const [control, reason] = [new AbortController(), {}];
  if (when === 'before') control.abort(reason);
  const waiting = abortable(new Promise(() => {}), [lasting, control.signal]);
  control.abort(reason);
  await waiting.catch(() => {});
  return new WeakRef(reason);
}

test.for(['before', 'during'])(
  'an abort %s a wait leaves nothing on the signals that live on',
  async (when) => {
    const lasting = new AbortController();
    const reason = await reasonOfAbortedWait(lasting.signal, when);
    await nextTurn();
    collectGarbage();
    expect([reason.deref(), lasting.signal.aborted]).toEqual([undefined, false]);
  },
);
