// Runs a trigger's probe once, within its time limit.
import { shortHash } from '../api/derived-name.ts';
import type { Pod } from '../health/built-in-kinds.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { ExecResult } from '../kube/exec.ts';
import { isRunning } from '../tasks/commands/pod-command.ts';
import { runQuickCommand } from '../tasks/commands/quick-command.ts';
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
    const result = await runQuickCommand(pod, { ...probe, id, noun: 'probe' }, cluster);
    return { ...result, pod };
  } finally {
    clearTimeout(timer);
  }
}
