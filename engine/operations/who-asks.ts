// This module finds out which user a command acts as, so that `plan history` can say who asked.
import type { Requester } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import { whoAmI } from '../kube/who-am-i.ts';
import { abortable } from '../util/abort.ts';

// The answer is normally there before it is needed. A slow one is not worth a slow command.
const LONGEST_WAIT = 250;

// All views of one connection share their first signal, so each connection asks once.
const users = new WeakMap<AbortSignal, Promise<string | undefined>>();

/** Sends the question now, beside the command's other requests. The returned function gives the answer, and never fails. */
export function askWhoAsks(cluster: Cluster): () => Promise<Requester> {
  const [connection = new AbortController().signal] = cluster.signals;
  const user = users.get(connection) ?? whoAmI(cluster.detached()).catch(() => undefined);
  users.set(connection, user);
  return async () => ({
    via: 'command',
    name: await abortable(user, [AbortSignal.timeout(LONGEST_WAIT)]).catch(() => undefined),
  });
}
