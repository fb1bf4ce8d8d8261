// This module runs an Exec task.
import type { ExecTask } from '../../../schemas/generated/operator.ts';
import { because } from '../../health/verdict.ts';
import type { Package } from '../../package/package.ts';
import { evaluateCondition } from '../../template/cel/evaluate.ts';
import type { JsonObject } from '../../util/json.ts';
import { leaveCommand } from '../commands/earlier.ts';
import { setMark } from '../commands/marks.ts';
import { errorOf, Repeater, tailOf, type CommandResult, type PodCommand } from '../commands/pod-command.ts';
import { CommandRunner } from '../commands/runner.ts';
import { parseOutputs } from '../common/outputs.ts';
import { SpecFields } from '../common/spec-fields.ts';
import type { InstanceServices } from '../run-services.ts';
import { TaskFailure, type TaskContext, type TaskKind, type TaskResult } from '../task.ts';
import { askPods } from './ask-pods.ts';
import { nextPod, targetsOf } from './targets.ts';

/** Outputs may hold secrets, so they stay out of the checkpoint. They last while this executor has the run, also through a pause. */
const outputsInMemory = new WeakMap<InstanceServices, Map<string, JsonObject>>();

function outputsByPod({ run: { instance, executionId } }: TaskContext): JsonObject {
  const ofRun = outputsInMemory.get(instance) ?? new Map<string, JsonObject>();
  const outputs = ofRun.get(executionId) ?? {};
  outputsInMemory.set(instance, ofRun.set(executionId, outputs));
  return outputs;
}

export const exec: TaskKind<ExecTask> = {
  async run(task, context) {
    if (task.spec.pods !== undefined) return askPods(task, task.spec.pods, context);
    if (task.spec.pod === undefined) return runInEachPod(task, context);
    const ended = await runInNextPod(task, [], context);
    return { outputs: ended?.outputs };
  },
  async stop(task, context) {
    const left = await leaveCommand(context, isRepeatable(task));
    const done = donePods(context);
    if (isRepeatable(task) || done.length === 0) return left;
    // A retry would begin with the first pod again.
    const notes = [left.note, `The command had already succeeded in ${done.join(', ')}`];
    return { note: notes.filter(Boolean).join('. '), permanent: true };
  },
};

/** The pods are chosen again before each command, so that none runs in a pod which has lost its role meanwhile. */
async function runInEachPod(task: ExecTask, context: TaskContext): Promise<TaskResult> {
  const outputs = outputsByPod(context);
  let done = donePods(context);
  if (task.spec.outputs && done.some((name) => !Object.hasOwn(outputs, name))) {
    if (!isRepeatable(task)) {
      const message =
        "the command's outputs were lost when the run was interrupted. If it is safe to repeat, give the task idempotent: true";
      throw new TaskFailure(message, { permanent: true });
    }
    done = done.filter((name) => Object.hasOwn(outputs, name));
  }
  await context.run.instance.state.labelPods(context.cluster);
  for (let ended; (ended = await runInNextPod(task, done, context));) {
    if (ended.outputs) outputs[ended.pod] = ended.outputs;
    done = [...done, ended.pod];
    // This also drops the command's mark, in the same write.
    await context.checkpoint({ done });
  }
  return { outputs: task.spec.outputs ? outputs : undefined, message: `ran in ${done.join(', ')}` };
}

function donePods(context: TaskContext): string[] {
  const done = context.progress()?.done;
  return Array.isArray(done) ? done.filter((name) => typeof name === 'string') : [];
}

/** Runs the command in one pod, until it is done there. Returns undefined if no pod is left. */
async function runInNextPod(
  task: ExecTask,
  done: readonly string[],
  context: TaskContext,
): Promise<{ pod: string; outputs?: JsonObject } | undefined> {
  const { spec } = task;
  const runner = new CommandRunner(context, isRepeatable(task));
  const fields = new SpecFields(task, context);
  const targets = targetsOf(task, context);
  const command: PodCommand = {
    container: fields.optionalName('container', spec.container),
    command: fields.command('command', spec.command),
    stdin: stdinOf(task, context),
  };
  if (command.stdin) await assertServerTakesInput(context);
  const interval = spec.interval === undefined ? undefined : fields.duration('interval', spec.interval);
  const repeater = new Repeater(context, interval);
  for (;;) {
    const pod = await nextPod(targets, { container: command.container, done }, context);
    if (!pod) return undefined;
    const { name } = pod.metadata;
    const result = await repeater.announceIfSlow(
      `Pod ${name}: running ${command.command[0]}`,
      runner.run(pod, command),
    );
    const exit = `Pod ${name}: the command exited with ${result.exitCode}`;
    try {
      if (isDone(task, { ...result, exit }, context))
        return { pod: name, outputs: spec.outputs ? outputsOf(result, name, context) : undefined };
    } catch (error) {
      // The command is known to have failed, so the step's retries may run it again.
      setMark(context, undefined);
      throw error;
    }
    await repeater.again(`Pod ${name}`, result, `${exit}, repeating it until ${spec.until?.trim()}`);
  }
}

function isRepeatable({ spec }: ExecTask): boolean {
  return spec.until !== undefined || spec.idempotent === true;
}

/** An older server cannot tell a command that its input has ended, and refuses in a way that looks temporary. */
async function assertServerTakesInput({ cluster }: TaskContext): Promise<void> {
  const version = await cluster.version();
  if (!/^v?1\.[12]?\d(?!\d)/.test(version)) return;
  const message = `an Exec with stdin needs Kubernetes 1.30 or newer, but the cluster runs ${version}`;
  throw new TaskFailure(message, { permanent: true });
}

function outputsOf({ stdout, unknown }: CommandResult, pod: string, { secrets }: TaskContext): JsonObject {
  const outputs = parseOutputs(stdout, `Pod ${pod}`);
  if (unknown) secrets.distrust(outputs);
  return outputs;
}

function readsOutput({ spec }: ExecTask, { variables }: Package): boolean {
  const reads = [spec.until, spec.failWhen].flatMap((each) => (each ? variables.readsOf(each) : []));
  return spec.outputs === true || reads.some(({ name }) => name === 'stdout');
}

function stdinOf({ spec }: ExecTask, context: TaskContext): string | undefined {
  if (spec.stdin === undefined) return undefined;
  const value = context.package.templates.renderValue(spec.stdin, context.scope, { allowSecrets: true });
  if (value === null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function isDone(task: ExecTask, result: CommandResult & { exit: string }, context: TaskContext): boolean {
  const { spec } = task;
  const { exitCode, stdout, truncated, exit } = result;
  const failure = (message: string): TaskFailure => {
    // The error goes into the message too, because `kubectl get` shows only that.
    return new TaskFailure(because(message, errorOf(result, context)), { log: tailOf(result, context) });
  };
  if (truncated && readsOutput(task, context.package))
    throw failure(`${exit}, but its output is too long and was cut off`);
  const holds = (expression: string): boolean =>
    evaluateCondition(expression, context.scope, { exitCode, stdout });
  if (spec.failWhen !== undefined && holds(spec.failWhen))
    throw failure(`${exit}, and ${spec.failWhen.trim()} is true`);
  if (spec.until !== undefined) return holds(spec.until);
  if (exitCode !== 0) throw failure(exit);
  return true;
}
