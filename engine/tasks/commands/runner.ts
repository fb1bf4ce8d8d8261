// This module runs the commands of one task. None overlaps an earlier one, and none is repeated unless that is allowed.
import type { Pod } from '../../health/built-in-kinds.ts';
import { containersOf } from '../../health/pods/pod-trouble.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError } from '../../kube/errors.ts';
import type { ExecOptions } from '../../kube/exec.ts';
import { NotYetError } from '../../kube/retry.ts';
import { onAbort, pause } from '../../util/abort.ts';
import { messageOf } from '../../util/errors.ts';
import { type TaskContext, TaskFailure } from '../task.ts';
import { assertEarlierEnded, containerRunOf, stillRunning, unknownOutcome } from './earlier.ts';
import { type CommandMark, currentMark, setMark, storeMark } from './marks.ts';
import { type CommandResult, containerOf, type PodCommand } from './pod-command.ts';
import { answerIn, promptOf, type Shell, SHELLS, supervised, withoutEnding } from './shell.ts';

/** A task that is told to stop waits this long for a command that has begun. */
const GRACE_MS = 5000;
/** Without a shell, the input is delayed by this long. `runDirectly` says why. */
const INPUT_DELAY_MS = 1000;
const NO_SUCH_PROGRAM =
  /exec: .*(?:executable file not found|no such file or directory|permission denied)|cannot find the file specified/;
/** These errors come from gVisor, Kata, a shell built for another processor, and an admission policy. */
const NO_SHELL =
  /error finding executable|the file \S+ was not found|exec format error|denied (?:the )?request/;
const SHELL_WAS_KILLED = [137, 143];

/** For each run and container, these are the shells that have not failed there. */
const shellsByRun = new WeakMap<object, Map<string, readonly Shell[]>>();

/** A runner starts commands one after another, under a shell if the container has one. */
export class CommandRunner {
  private isFirst = true;

  /** Throws if a command that is not `repeatable` had begun before this executor took over. */
  constructor(
    private readonly context: TaskContext,
    private readonly repeatable: boolean,
  ) {
    const mark = currentMark(context);
    if (mark && !repeatable) throw this.lost(mark, 'kplan was interrupted while the command ran');
  }

  async run(pod: Pod, command: PodCommand): Promise<CommandResult> {
    if (this.isFirst) await assertEarlierEnded(this.context);
    this.isFirst = false;
    const { namespace = '', name } = pod.metadata;
    const container = containerOf(pod, command.container);
    const mark = { namespace, pod: name, container, life: containerRunOf(pod, container) ?? '' };
    // The Secrets are read before the command, because an error after it must not lead to a second run.
    const unknown = await this.context.secrets.learn([pod]);
    try {
      const result =
        (await this.runInAnyShell(mark, command)) ?? (await this.runDirectly(pod, mark, command));
      return { ...result, unknown };
    } catch (error) {
      this.isFirst = true;
      if (NO_SUCH_PROGRAM.test(messageOf(error)) && error instanceof ApiError)
        throw new TaskFailure(error.message);
      // A 400 here is a pod that was replaced a moment ago and is not running yet, so it is tried again.
      throw error instanceof ApiError && error.status === 400 ? new NotYetError(error.message) : error;
    }
  }

  /** Returns undefined if the container has no usable shell. In that case the command has not begun. */
  private async runInAnyShell(mark: CommandMark, command: PodCommand): Promise<CommandResult | undefined> {
    const { owner } = this.context;
    const known = shellsByRun.get(owner) ?? new Map<string, readonly Shell[]>();
    shellsByRun.set(owner, known);
    const key = `${mark.life}/${mark.container}`;
    const shells = known.get(key) ?? SHELLS;
    for (const [index, shell] of shells.entries()) {
      const result = await this.runInShell({ ...mark, shell }, command);
      if (result) return result;
      known.set(key, shells.slice(index + 1));
    }
    return undefined;
  }

  private async runInShell(
    mark: CommandMark & { shell: Shell },
    { command, stdin }: PodCommand,
  ): Promise<CommandResult | undefined> {
    const { id } = this.context.unfinishedCommands;
    const options = {
      command: supervised(mark.shell, id, command, Boolean(stdin)),
      stdin,
      start: { prompt: promptOf(id), allow: () => storeMark(this.context, mark) },
    };
    const finish = (result: CommandResult): CommandResult => {
      const stdout = withoutEnding(result.stdout, id);
      // The API server reports success also when its own connection to the node breaks.
      if (stdout === undefined && result.exitCode === 0)
        throw new NotYetError('the connection to the node broke before the command ended');
      return { ...result, stdout: stdout ?? result.stdout };
    };
    const attempt = await this.attempt(mark, options, finish).catch((error: unknown) => {
      const isUnusable = [NO_SUCH_PROGRAM, NO_SHELL].some((each) => each.test(messageOf(error)));
      if (!(error instanceof ApiError && isUnusable)) throw error;
    });
    if (!attempt || attempt.begun) return attempt?.result;
    const { stdout, exitCode } = attempt.result;
    const answer = answerIn(stdout, id);
    if (answer?.kind === 'busy') throw stillRunning(mark, answer.pid);
    if (answer?.kind === 'missing') {
      throw new TaskFailure(
        `Pod ${mark.pod}: executable file not found in container ${mark.container}: ${command[0]}`,
      );
    }
    if (exitCode === 0 || SHELL_WAS_KILLED.includes(exitCode))
      throw new NotYetError(`Pod ${mark.pod}: the command was interrupted before it began`);
    return undefined;
  }

  /**
   * Runs the command without a shell. containerd closes the input of a command that closes its output, and only a shell
   * prevents that. So the input is delayed for a moment. Such a command ends in that time, which lets kplan report the
   * lost input.
   */
  private async runDirectly(
    pod: Pod,
    mark: CommandMark,
    { command, stdin }: PodCommand,
  ): Promise<CommandResult> {
    const { context } = this;
    const statuses: { name: string; containerID?: string }[] = containersOf(pod);
    const mayLoseInput =
      Boolean(stdin) && statuses.some((each) => each.containerID?.startsWith('containerd:'));
    let inputSent = !mayLoseInput;
    const holdInput = async (): Promise<void> => {
      await pause(INPUT_DELAY_MS, []);
      inputSent = true;
    };
    const start = mayLoseInput ? { allow: holdInput } : undefined;
    await storeMark(context, mark).catch((error: unknown) => {
      setMark(context, undefined);
      throw error;
    });
    const { result } = await this.attempt(mark, { command, stdin, start }, (ended) => ended);
    if (!inputSent && result.exitCode === 0 && result.stdout === '') {
      throw new TaskFailure(
        `Pod ${mark.pod}: the command ended without its input. containerd ends the input of a command that closes ` +
          `its output, and container ${mark.container} has no shell with which kplan could prevent that`,
        { permanent: true },
      );
    }
    // Clear the mark now. After a crash, nothing else could show that this command had ended.
    if (this.repeatable) await storeMark(context, undefined);
    return result;
  }

  /** Makes one exec request. Afterwards the mark says whether the command has ended, may be running, or never began. */
  private attempt(
    mark: CommandMark,
    options: ExecOptions,
    finish: (result: CommandResult) => CommandResult,
  ): Promise<{ result: CommandResult; begun: boolean }> {
    const { context } = this;
    let begun = false;
    const exec = async (cluster: Cluster): Promise<{ result: CommandResult; begun: boolean }> => {
      const onBegun = (mayHaveBegun: boolean): void => void (begun = mayHaveBegun);
      try {
        const { namespace, pod, container } = mark;
        const answer = await cluster.exec(namespace, pod, { ...options, container, onBegun });
        if (!begun) return { result: answer, begun };
        const result = finish(answer);
        setMark(context, { ...mark, exitCode: result.exitCode });
        return { result, begun };
      } catch (error) {
        throw begun && !this.repeatable ? this.lost(mark, `of an error (${messageOf(error)})`) : error;
      } finally {
        if (!begun) setMark(context, undefined);
      }
    };
    return context.run.uninterrupted(async (cluster) => {
      const givingUp = new AbortController();
      const giveUp = (): void => givingUp.abort(new Error('the task was stopped'));
      let timer: NodeJS.Timeout | undefined;
      const stopListening = onAbort([context.signal, context.run.forced], () => {
        if (!context.signal.aborted) return;
        if (begun && !context.run.forced.aborted) timer ??= setTimeout(giveUp, GRACE_MS);
        else giveUp();
      });
      try {
        return await exec(cluster.with({ signal: givingUp.signal }));
      } finally {
        clearTimeout(timer);
        stopListening();
      }
    });
  }

  private lost(mark: CommandMark, cause: string): TaskFailure {
    return new TaskFailure(unknownOutcome(mark, cause), { permanent: true });
  }
}
