// This module runs an Exec with `pods`: in all of them at once, and without waiting for one that is down.
import type { ExecTask } from '../../../schemas/generated/operator.ts';
import type { Pod } from '../../health/built-in-kinds.ts';
import { because } from '../../health/verdict.ts';
import { isForbidden } from '../../kube/errors.ts';
import { throwIfAborted } from '../../util/abort.ts';
import { counted } from '../../util/counted.ts';
import { formatDuration, LONGEST_TIMER } from '../../util/duration.ts';
import { messageOf } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { errorOf, isRunning } from '../commands/pod-command.ts';
import { type QuickCommand, runQuickCommand } from '../commands/quick-command.ts';
import { parseOutputs } from '../common/outputs.ts';
import { SpecFields } from '../common/spec-fields.ts';
import type { TaskContext, TaskResult } from '../task.ts';

const LEAST_GRACE_MS = 1000;

/** This is what every pod is asked. The reason of `deadline` says why the wait has ended. */
interface Question extends QuickCommand {
  deadline: AbortSignal;
  givesOutputs: boolean;
}

/** A pod has either answered, or there is a reason why not. */
type Reply = { outputs: JsonObject } | { silence: string };

export async function askPods(
  task: ExecTask,
  pods: string | string[],
  context: TaskContext,
): Promise<TaskResult> {
  const { spec } = task;
  const fields = new SpecFields(task, context);
  const names = [...new Set(fields.names('pods', pods))];
  const namespace = fields.optionalName('namespace', spec.namespace) ?? context.owner.namespace;
  const within = fields.duration('within', spec.within ?? '10s');
  const enough = spec.enough === undefined ? names.length : fields.count('enough', spec.enough);
  const deadline = new AbortController();
  const question: Question = {
    container: fields.optionalName('container', spec.container),
    command: fields.command('command', spec.command),
    id: context.unfinishedCommands.id,
    noun: 'attempt',
    deadline: deadline.signal,
    givesOutputs: spec.outputs === true,
  };
  // A failure to read the pods is the API server's, so it is retried and never taken for silence.
  const found = await Promise.all(
    names.map((name) => context.cluster.get<Pod>({ apiVersion: 'v1', kind: 'Pod', namespace, name })),
  );
  const unknown = await context.secrets.learn(found.filter((pod) => pod !== undefined));
  const outputs: JsonObject = {};
  const silences: string[] = [];
  const endAfter = (wait: number, reason: string): NodeJS.Timeout =>
    setTimeout(() => deadline.abort(new Error(reason)), Math.min(wait, LONGEST_TIMER));
  const began = performance.now();
  const timers = [endAfter(within, `no answer within ${formatDuration(within)}`)];
  let answers = 0;
  const replies = await Promise.all(
    names.map(async (name, index) => {
      const pod = found[index];
      const reply = pod
        ? await ask(pod, question, unknown, context)
        : { silence: `Pod ${name} does not exist` };
      // The others get as long again, so that pods which are only as slow as these are heard too.
      if ('outputs' in reply && ++answers === Math.max(enough, 1))
        timers.push(
          endAfter(Math.max(performance.now() - began, LEAST_GRACE_MS), 'enough others answered first'),
        );
      return { name, reply };
    }),
  ).finally(() => {
    for (const timer of timers) clearTimeout(timer);
    deadline.abort();
  });
  for (const { name, reply } of replies) {
    if ('silence' in reply) silences.push(reply.silence);
    else outputs[name] = reply.outputs;
  }
  const summary = `${names.length - silences.length} of ${counted(names.length, 'pod')} answered`;
  return { outputs: spec.outputs ? outputs : undefined, message: [summary, ...silences].join('. ') };
}

async function ask(
  pod: Pod,
  question: Question,
  unknown: string | undefined,
  context: TaskContext,
): Promise<Reply> {
  const subject = `Pod ${pod.metadata.name}`;
  if (!isRunning(pod, question.container)) return { silence: `${subject} is not running` };
  try {
    const result = await runQuickCommand(pod, question, context.cluster.with({ signal: question.deadline }));
    if (result.exitCode !== 0) {
      const exit = `${subject}: the command exited with ${result.exitCode}`;
      return { silence: because(exit, errorOf({ ...result, unknown }, context)) };
    }
    if (!question.givesOutputs) return { outputs: {} };
    if (result.truncated) return { silence: `${subject}: the command's output is too long` };
    const outputs = parseOutputs(result.stdout, subject);
    if (unknown) context.secrets.distrust(outputs);
    return { outputs };
  } catch (error) {
    throwIfAborted(context.cluster.signals);
    if (isForbidden(error)) throw error;
    const reason = context.redact(messageOf(question.deadline.aborted ? question.deadline.reason : error));
    return { silence: reason.startsWith(subject) ? reason : because(subject, reason) };
  }
}
