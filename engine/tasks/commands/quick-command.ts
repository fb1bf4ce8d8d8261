// This module runs a command that is safe to repeat and that nobody waits long for, so no record of it is kept.
import type { Pod } from '../../health/built-in-kinds.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError } from '../../kube/errors.ts';
import type { ExecResult } from '../../kube/exec.ts';
import { InputError } from '../../util/errors.ts';
import { containerOf, type PodCommand } from './pod-command.ts';
import { answerIn, promptOf, supervised, withoutEnding } from './shell.ts';

/** Commands with the same `id` do not overlap in a pod. Errors call the command by its `noun`. */
export interface QuickCommand extends Omit<PodCommand, 'stdin'> {
  id: string;
  noun: string;
}

/** Throws unless the command ran to its end. */
export async function runQuickCommand(pod: Pod, quick: QuickCommand, cluster: Cluster): Promise<ExecResult> {
  const { namespace = '', name } = pod.metadata;
  const container = containerOf(pod, quick.container);
  return (
    (await runInShell(pod, { ...quick, container }, cluster)) ??
    cluster.exec(namespace, name, { container, command: quick.command })
  );
}

/**
 * The shell keeps commands that hang from piling up in the pod, and shows that the output is whole.
 * Returns undefined if the container has no usable shell.
 */
async function runInShell(
  { metadata: { namespace = '', name: pod } }: Pod,
  { container, command, id, noun }: QuickCommand,
  cluster: Cluster,
): Promise<ExecResult | undefined> {
  let begun = false;
  const options = {
    container,
    command: supervised('sh', id, command, false),
    start: { prompt: promptOf(id), allow: async (): Promise<void> => void (begun = true) },
  };
  const result = await cluster.exec(namespace, pod, options).catch((error: unknown) => {
    if (begun || !(error instanceof ApiError)) throw error;
  });
  if (!result) return undefined;
  const stdout = withoutEnding(result.stdout, id);
  if (stdout !== undefined) return { ...result, stdout };
  const answer = answerIn(result.stdout, id);
  if (answer?.kind === 'busy')
    throw new InputError(`Pod ${pod}: an earlier ${noun} still runs, under process ${answer.pid}`);
  if (answer?.kind === 'missing')
    throw new InputError(`Pod ${pod}: executable file not found in container ${container}: ${command[0]}`);
  // The API server reports success also when its own connection to the node breaks.
  if (begun || result.exitCode === 0) throw new InputError(`Pod ${pod}: the ${noun} was interrupted`);
  return undefined;
}
