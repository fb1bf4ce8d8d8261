// An Instance's `state`. Each Remember adds an entry to a log, so a later log always begins with an earlier one.
import { triggerNames } from '../plans.ts';
import type { Story, Write } from './evidence.ts';

export const logs = ['log', 'urgentLog'] as const;

/** Each entry, as a write of its task at the time when it was first stored. */
export function entriesOf({ writes }: Story): Write[] {
  const known = { log: 0, urgentLog: 0 };
  const addedTo = (log: (typeof logs)[number], { state }: Write) => {
    const added = state?.[log]?.split(';').slice(known[log], -1) ?? [];
    known[log] += added.length;
    return added;
  };
  return writes.flatMap((write) =>
    logs
      .flatMap((log) => addedTo(log, write))
      .map((entry) => {
        const [run, task, item] = entry.split('/');
        return {
          at: write.at,
          by: 'kplan',
          verb: 'update',
          resource: 'state',
          name: 'the state',
          run,
          task,
          item,
        };
      }),
  );
}

/** This holds across restores too. */
export function* lostState({ writes }: Story) {
  let before: NonNullable<Write['state']> = {};
  for (const { state } of writes) {
    if (!state) continue;
    const lost = [
      ...logs.filter((key) => !(state[key] ?? '').startsWith(before[key] ?? '')),
      ...triggerNames.filter((key) => (state[key] ?? 0) < (before[key] ?? 0)),
    ];
    for (const key of lost) yield `${key} went from ${before[key]} to ${state[key]}`;
    before = state;
  }
}
