// This module runs an Exec task.
import type { ExecTask } from '../../../schemas/generated/operator.ts';
import type { ObjectRef } from '../../api/kube-object.ts';
import type { Pod } from '../../health/built-in-kinds.ts';
import { troubleOfPod } from '../../health/pods/pod-trouble.ts';
import { because } from '../../health/verdict.ts';
import { withCauses } from '../../objects/observing/gather-evidence.ts';
import { evaluateCondition } from '../../template/cel/evaluate.ts';
import { compileCel } from '../../template/cel/program.ts';
import type { JsonObject } from '../../util/json.ts';
import { leaveCommand } from '../commands/earlier.ts';
import { setMark } from '../commands/marks.ts';
import {
  errorOf,
  isRunning,
  Repeater,
  tailOf,
  type CommandResult,
  type PodCommand,
} from '../commands/pod-command.ts';
import { CommandRunner } from '../commands/runner.ts';
import { parseOutputs } from '../common/outputs.ts';
import { SpecFields } from '../common/spec-fields.ts';
import { TaskFailure, type TaskContext, type TaskKind } from '../task.ts';

export const exec: TaskKind<ExecTask> = {
  async run(task, context) {
    const { spec } = task;
    const runner = new CommandRunner(context, isRepeatable(task));
    const fields = new SpecFields(task, context);
    const name = fields.name('pod', spec.pod);
    const namespace = fields.optionalName('namespace', spec.namespace) ?? context.owner.namespace;
    const command: PodCommand = {
      container: fields.optionalName('container', spec.container),
      command: fields.command('command', spec.command),
      stdin: stdinOf(task, context),
    };
    if (command.stdin) await assertServerTakesInput(context);
    const interval = spec.interval === undefined ? undefined : fields.duration('interval', spec.interval);
    const repeater = new Repeater(context, interval);
    for (;;) {
      const pod = await runningPod({ apiVersion: 'v1', kind: 'Pod', namespace, name }, command, context);
      const result = await repeater.announceIfSlow(
        `Pod ${name}: running ${command.command[0]}`,
        runner.run(pod, command),
      );
      const exit = `Pod ${name}: the command exited with ${result.exitCode}`;
      try {
        if (isDone(task, { ...result, exit }, context))
          return spec.outputs ? { outputs: outputsOf(result, name, context) } : {};
      } catch (error) {
        // The command is known to have failed, so the step's retries may run it again.
        setMark(context, undefined);
        throw error;
      }
      await repeater.again(`Pod ${name}`, result, `${exit}, repeating it until ${spec.until?.trim()}`);
    }
  },
  stop: (task, context) => leaveCommand(context, isRepeatable(task)),
};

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

function readsOutput({ spec }: ExecTask): boolean {
  const reads = [spec.until, spec.failWhen].flatMap((each) => (each ? compileCel(each).reads : []));
  return spec.outputs === true || reads.some(({ name }) => name === 'stdout');
}

function stdinOf({ spec }: ExecTask, context: TaskContext): string | undefined {
  if (spec.stdin === undefined) return undefined;
  const value = context.package.templates.renderValue(spec.stdin, context.scope, { allowSecrets: true });
  if (value === null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Waits until the container runs. It need not be ready, because the command is often what makes it ready. */
function runningPod(ref: ObjectRef, { container }: PodCommand, context: TaskContext): Promise<Pod> {
  return context.cluster.until(
    async (view) => {
      const pod = await view.get<Pod>(ref);
      if (pod && isRunning(pod, container)) return pod;
      const trouble = pod && troubleOfPod(pod, await withCauses(pod, [pod], view));
      context.report(
        `Pod ${ref.name}${trouble ? `: ${trouble.reason}` : pod ? ' is starting' : ' does not exist yet'}`,
        trouble?.problem,
      );
      return undefined;
    },
    { confirm: true },
  );
}

function isDone(task: ExecTask, result: CommandResult & { exit: string }, context: TaskContext): boolean {
  const { spec } = task;
  const { exitCode, stdout, truncated, exit } = result;
  const failure = (message: string): TaskFailure => {
    // The error goes into the message too, because `kubectl get` shows only that.
    return new TaskFailure(because(message, errorOf(result, context)), { log: tailOf(result, context) });
  };
  if (truncated && readsOutput(task)) throw failure(`${exit}, but its output is too long and was cut off`);
  const holds = (expression: string): boolean =>
    evaluateCondition(expression, context.scope, { exitCode, stdout });
  if (spec.failWhen !== undefined && holds(spec.failWhen))
    throw failure(`${exit}, and ${spec.failWhen.trim()} is true`);
  if (spec.until !== undefined) return holds(spec.until);
  if (exitCode !== 0) throw failure(exit);
  return true;
}
