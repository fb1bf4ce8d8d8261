// This module collects what a Job leaves behind: its exit code, its last log lines and its outputs.
import type { JobRecord } from '../../api/kplan-objects.ts';
import { type KubeObject, nameOf } from '../../api/kube-object.ts';
import type { ContainerStatus, Pod, Termination } from '../../health/built-in-kinds.ts';
import { containersOf } from '../../health/pods/pod-trouble.ts';
import { isRetryable } from '../../kube/retry.ts';
import { podsOf } from '../../objects/observing/gather-evidence.ts';
import { compareText } from '../../util/compare.ts';
import type { JsonObject } from '../../util/json.ts';
import { containerOf, withheldLog } from '../commands/pod-command.ts';
import { parseOutputs } from '../common/outputs.ts';
import { type TaskContext, TaskFailure } from '../task.ts';

const LOG_LINES = 50;
const LOG_LINE_LENGTH = 500;
const LOG_BYTES = 8192;
// The kubelet keeps this much of a termination message, per container and per pod.
const MESSAGE_BYTES = 4096;
const POD_MESSAGE_BYTES = 12_288;

/** Returns the Job's pods, oldest first. */
export async function podsOfJob(job: KubeObject, context: TaskContext): Promise<Pod[]> {
  const pods = await podsOf(job, context.cluster);
  return pods.sort((a, b) => compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp));
}

function endOf({ state, lastState }: ContainerStatus): Termination | undefined {
  return state?.terminated ?? (state?.running ? undefined : lastState?.terminated);
}

interface Candidate {
  pod: Pod;
  container: ContainerStatus;
  isSidecar: boolean;
}

/** Returns the containers in the spec's order, with kubectl's default first. A pod's status sorts them by name. */
function startedContainers(pod: Pod): Candidate[] {
  const specs: { name: string; restartPolicy?: string }[] = [
    ...(pod.spec?.containers ?? []),
    ...(pod.spec?.initContainers ?? []).toReversed(),
  ];
  const main = containerOf(pod, undefined);
  return specs
    .toSorted((a, b) => Number(b.name === main) - Number(a.name === main))
    .flatMap(({ name, restartPolicy }) => {
      const container = containersOf(pod).find((each) => each.name === name);
      const hasStarted = container && (endOf(container) ?? container.state?.running);
      return hasStarted ? [{ pod, container, isSidecar: restartPolicy === 'Always' }] : [];
    });
}

/**
 * Returns the container that best explains the result: the first to fail, or else a running one, or else the main one.
 */
export function relevantContainer(pods: Pod[], succeeded: boolean): Candidate | undefined {
  const relevant = succeeded ? pods.filter(({ status }) => status?.phase === 'Succeeded') : pods;
  const all = relevant.toReversed().flatMap(startedContainers);
  // A sidecar is killed at the end, so its exit code says nothing.
  const workers = all.filter(({ isSidecar }) => !isSidecar);
  if (succeeded) return workers[0];
  const failed = workers.filter(({ container }) => endOf(container)?.exitCode);
  const [firstToFail] = failed
    .filter(({ pod }) => pod === failed[0]?.pod)
    .sort((a, b) => compareText(endOf(a.container)?.finishedAt, endOf(b.container)?.finishedAt));
  return firstToFail ?? workers.find(({ container }) => container.state?.running) ?? workers[0] ?? all[0];
}

/** Returns as many of the last lines as a run's status may hold. The text must be masked already. */
function lastLines(text: string): string[] {
  const lines =
    text === ''
      ? []
      : text
          .replace(/\r?\n$/, '')
          .split(/\r?\n/)
          .slice(-LOG_LINES);
  const kept = lines.map((line) =>
    line.length > LOG_LINE_LENGTH ? `${line.slice(0, LOG_LINE_LENGTH)}…` : line,
  );
  while (Buffer.byteLength(kept.join('\n')) > LOG_BYTES) kept.shift();
  return kept;
}

/** `unknown` says why the pods may hold secrets that cannot be masked. If it is set, the log is not read. */
export async function collectJobLog(
  pods: Pod[],
  { succeeded, unknown }: { succeeded: boolean; unknown: string | undefined },
  context: TaskContext,
): Promise<Pick<JobRecord, 'container' | 'exitCode' | 'log'>> {
  const found = relevantContainer(pods, succeeded);
  if (!found) return {};
  const { namespace = '', name } = found.pod.metadata;
  const facts = { container: found.container.name, exitCode: endOf(found.container)?.exitCode };
  if (unknown) return { ...facts, log: [withheldLog(unknown)] };
  try {
    const text = await context.cluster.logs(namespace, name, {
      container: facts.container,
      tailLines: LOG_LINES,
    });
    return { ...facts, log: lastLines(context.redact(text)) };
  } catch (error) {
    // A node that cannot be reached must not hold up a result that is already certain.
    if (!isRetryable(error)) throw error;
    context.warn(`the log of Pod ${name} could not be recorded: ${(error as Error).message}`);
    return facts;
  }
}

/** Returns the outputs in the termination messages of all succeeded pods. A later pod overrides an earlier one. */
export function outputsOf(job: KubeObject, pods: Pod[]): JsonObject {
  const outputs: JsonObject = {};
  for (const pod of pods.filter(({ status }) => status?.phase === 'Succeeded')) {
    const containers = containersOf(pod);
    const limit = Math.min(MESSAGE_BYTES, Math.floor(POD_MESSAGE_BYTES / containers.length));
    // A sidecar is killed at the end, and its message may then be the tail of its log.
    for (const { name, state } of containers.filter((each) => each.state?.terminated?.exitCode === 0)) {
      const message = state?.terminated?.message ?? '';
      const source = `${nameOf(job)}: container ${name}`;
      if (Buffer.byteLength(message) >= limit) {
        throw new TaskFailure(
          `${source}: its outputs were cut off; a termination message must be under ${limit} bytes`,
        );
      }
      Object.assign(outputs, parseOutputs(message, source));
    }
  }
  return outputs;
}
