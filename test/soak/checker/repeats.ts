// What must not run twice: commands, changes of the state, and whatever had finished before a restore.
import type { Story, Write } from './evidence.ts';
import type { Run } from './runs.ts';
import { titleOf } from './slots.ts';

const ONCE = ['exec', 'slow-exec', 'remember', 'repair'];

export function* repeatedTasks(run: Run) {
  for (const slot of run.allSlots.filter(({ task }) => ONCE.includes(task.kind))) {
    const [starts, attempts] = [run.appliesOf(slot).length, run.attemptsOf(slot)];
    if (starts > attempts) yield `${titleOf(slot)} was started ${starts} times in ${attempts} attempts`;
  }
}

/** This holds across runs, and for commands that may be repeated too. */
export function* overlappingCommands({ writes }: Story) {
  const running = new Map<string, Write>();
  for (const write of writes.filter(({ resource }) => resource === 'commands')) {
    if (write.outcome) {
      running.delete(write.name);
      continue;
    }
    const twin = [...running.values()].find(({ task, item }) => task === write.task && item === write.item);
    if (twin) yield `${write.task} began in run ${write.run} while it still ran for ${twin.run}`;
    running.set(write.name, write);
  }
}

export function* repeatsAfterRestore({ writes, restores = [] }: Story) {
  for (const { from, to } of restores) {
    const isWork = ({ at, by, run }: Write) => by === 'kplan' && run !== undefined && from < at && at < to;
    for (const { name, run } of writes.filter((write) => write.task && isWork(write)))
      yield `run ${run} wrote ${name} after a restore, though nothing was asked for`;
  }
}
