// This module handles a command whose end kplan did not see, because of a timeout, a cancel, a crash or a broken connection.
import type { Pod } from '../../health/built-in-kinds.ts';
import { containersOf } from '../../health/pods/pod-trouble.ts';
import { NotYetError } from '../../kube/retry.ts';
import type { StopResult, TaskContext } from '../task.ts';
import { type CommandMark, currentMark, setMark, storeMark } from './marks.ts';
import { answerIn, supervised } from './shell.ts';

/** Returns an ID that changes when the container restarts or its pod is replaced, or undefined if it is not running. */
export function containerRunOf(pod: Pod | undefined, container: string): string | undefined {
  const status = pod && containersOf(pod).find(({ name }) => name === container);
  return status?.state?.running ? `${pod?.metadata.uid}/${status.restartCount ?? 0}` : undefined;
}

export function stillRunning({ pod }: CommandMark, pid: string): NotYetError {
  return new NotYetError(
    `Pod ${pod}: waiting for an earlier attempt of the command to end (process group ${pid})`,
  );
}

export function unknownOutcome({ pod }: CommandMark, cause: string): string {
  return (
    `Pod ${pod}: the outcome is unknown, because ${cause}. The command may have run, and may still be running. ` +
    'Check what it did before you run the plan again; if it is safe to repeat, give the task idempotent: true'
  );
}

/** Throws NotYetError unless every earlier attempt of the task's commands is known to have ended. */
export async function assertEarlierEnded(context: TaskContext): Promise<void> {
  const { unfinishedCommands } = context;
  const own = currentMark(context);
  if (own && own.exitCode === undefined) {
    await unfinishedCommands.add(own);
    await storeMark(context, undefined);
  }
  for (const { annotation, mark } of await unfinishedCommands.list()) {
    if (!(await hasEnded(mark, context))) {
      const { name, namespace } = context.owner;
      throw new NotYetError(
        `Pod ${mark.pod}: an earlier attempt of the command may still be running, and container ${mark.container} ` +
          'has no shell with which to check. Restart the pod, or if you know that the command has ended, run: ' +
          `kubectl annotate -n ${namespace} instances.kplan.dev ${name} ${annotation}-`,
      );
    }
    await unfinishedCommands.remove(annotation);
  }
}

/** Returns false if there is no way to tell. Throws NotYetError if the command is still running. */
async function hasEnded(mark: CommandMark, { cluster, unfinishedCommands }: TaskContext): Promise<boolean> {
  const { namespace, pod, container, shell } = mark;
  const live = await cluster.get<Pod>({ apiVersion: 'v1', kind: 'Pod', namespace, name: pod });
  const life = containerRunOf(live, container);
  if (life === undefined) return true;
  if (!shell) return life !== mark.life;
  const { id } = unfinishedCommands;
  try {
    const command = supervised(shell, id, [], false);
    const answer = answerIn((await cluster.exec(namespace, pod, { container, command })).stdout, id);
    if (answer?.kind === 'busy') throw stillRunning(mark, answer.pid);
    return answer !== undefined || life !== mark.life;
  } catch (error) {
    // The new pod may have no shell. The mark's `life` is checked last, because it may come from an outdated status.
    if (life !== mark.life && !(error instanceof NotYetError)) return true;
    throw error;
  }
}

/** Stops a task that runs commands. kplan never kills a command: it may be half way through a migration. */
export async function leaveCommand(context: TaskContext, repeatable: boolean): Promise<StopResult> {
  const mark = currentMark(context);
  if (!mark) return {};
  if (mark.exitCode !== undefined) {
    if (repeatable) return {};
    const note = `Pod ${mark.pod}: the command exited with ${mark.exitCode} while the task was being stopped`;
    return { note, permanent: mark.exitCode === 0 };
  }
  await context.unfinishedCommands.add(mark);
  setMark(context, undefined);
  if (repeatable) return {};
  return { note: unknownOutcome(mark, 'kplan did not see the command end'), permanent: true };
}
