// Runs a trigger's probe once, within its time limit.
import { shortHash } from '../api/derived-name.ts';
import type { Pod } from '../health/built-in-kinds.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError } from '../kube/errors.ts';
import type { ExecResult } from '../kube/exec.ts';
import { containerOf, isRunning } from '../tasks/commands/pod-command.ts';
import { answerIn, promptOf, supervised, withoutEnding } from '../tasks/commands/shell.ts';
import type { Scope } from '../template/scope.ts';
import { formatDuration } from '../util/duration.ts';
import { InputError } from '../util/errors.ts';
import type { Probe } from './render.ts';

/** What a probe that ran to its end printed, and where. */
export interface ProbeResult extends ExecResult {
  pod: Pod;
}

/** Throws unless the command ran to its end. */
export async function runProbe(
  probe: Probe,
  { instance, trigger }: { instance: Scope['instance']; trigger: string },
  account: Cluster,
): Promise<ProbeResult> {
  const deadline = new AbortController();
  const late = `Pod ${probe.pod}: the probe did not end within ${formatDuration(probe.timeout)}`;
  const timer = setTimeout(() => deadline.abort(new InputError(late)), probe.timeout);
  const cluster = account.with({ signal: deadline.signal });
  try {
    const ref = { apiVersion: 'v1', kind: 'Pod', namespace: instance.namespace, name: probe.pod };
    const pod = await cluster.get<Pod>(ref);
    if (!pod || !isRunning(pod, probe.container))
      throw new InputError(`Pod ${probe.pod} ${pod ? 'is not running' : 'does not exist'}`);
    const id = `kplan-probe-${shortHash([instance.name, trigger])}`;
    const container = containerOf(pod, probe.container);
    const result =
      (await runInShell({ ...probe, container }, id, instance.namespace, cluster)) ??
      (await cluster.exec(instance.namespace, probe.pod, { container, command: probe.command }));
    return { ...result, pod };
  } finally {
    clearTimeout(timer);
  }
}

/**
 * The shell keeps probes that hang from piling up in the pod, and shows that the output is whole.
 * Returns undefined if the container has no usable shell.
 */
async function runInShell(
  { pod, container, command }: Probe,
  id: string,
  namespace: string,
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
    throw new InputError(`Pod ${pod}: an earlier probe still runs, under process ${answer.pid}`);
  if (answer?.kind === 'missing')
    throw new InputError(`Pod ${pod}: executable file not found in container ${container}: ${command[0]}`);
  // The API server reports success also when its own connection to the node breaks.
  if (begun || result.exitCode === 0) throw new InputError(`Pod ${pod}: the probe was interrupted`);
  return undefined;
}
