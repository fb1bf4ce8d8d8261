// Pauses a run in its executor, so that a trigger's run can go first, and lets it continue afterwards.
//
// A pause has two stages. `hold` keeps the driver from starting anything, which costs no request and can be taken back.
// `interrupt` then stops the tasks with no cleanup, and the driver starts them again after `release`, as after a crash.
// A task whose command is running is left to collect the result, and is stopped only when it next tries to write.
import type { ActiveTask } from '../../plan/pass.ts';
import { isCommandMark } from '../../tasks/commands/marks.ts';
import { abortable, pause } from '../../util/abort.ts';

const PAUSED = new Error('the run was paused');
/** How many milliseconds a pause waits for each of these to end. */
const LONGEST_WAIT = { atomicBlock: 30_000, command: 2000 };
const COMMAND_POLL = 10;

/** A pause that was asked for. */
interface Request {
  /** An atomic block has been waited for long enough. */
  isOverdue: boolean;
  held(): void;
  released: Promise<void>;
  release(): void;
}

function commandOf({ status }: ActiveTask): 'running' | 'ended' | undefined {
  const mark = status.progress?.command;
  if (!isCommandMark(mark)) return undefined;
  return mark.exitCode === undefined ? 'running' : 'ended';
}

/** The pause of one run. The driver and its tasks report to it, and the reconcile controls it. */
export class RunPause {
  private readonly executing = new Map<AbortSignal, { task: ActiveTask; control: AbortController }>();
  /** The tasks that were left running through an interruption. What they had read or rendered is out of date. */
  private readonly outdated = new WeakSet<AbortSignal>();
  /** The atomic blocks that the driver was in at its last pass. */
  private atomic?: string[];
  private request?: Request;

  /** `signal` aborts when the executor stops executing the run. `wake` wakes its driver. */
  constructor(
    private readonly signal: AbortSignal,
    private readonly wake: () => void,
  ) {}

  get isInAtomicBlock(): boolean {
    return Boolean(this.atomic?.length);
  }

  /** Resolves once the driver starts nothing more. Rejects if the run ends first. Call `release` afterwards. */
  async hold(): Promise<void> {
    let [held, release] = [(): void => {}, (): void => {}];
    const isHeld = new Promise<void>((resolve) => (held = resolve));
    const released = new Promise<void>((resolve) => (release = resolve));
    const request: Request = { isOverdue: false, held, released, release };
    this.request = request;
    const timer = setTimeout(() => {
      request.isOverdue = true;
      this.wake();
    }, LONGEST_WAIT.atomicBlock);
    this.wake();
    await abortable(isHeld, [this.signal]).finally(() => clearTimeout(timer));
    // Most commands are short, and it is better that they do not overlap the repair.
    const until = performance.now() + LONGEST_WAIT.command;
    const isRunning = (): boolean =>
      [...this.executing.values()].some(({ task }) => commandOf(task) === 'running');
    while (isRunning() && performance.now() < until) await pause(COMMAND_POLL, [this.signal]);
  }

  /** Stops the tasks of a run that is held. Those that are already stopping go on with their cleanup. */
  interrupt(): void {
    for (const [signal, { task, control }] of this.executing) {
      if (commandOf(task)) this.outdated.add(signal);
      else if (!task.status.stopping) control.abort(PAUSED);
    }
  }

  release(): void {
    this.request?.release();
    this.request = undefined;
  }

  /** The driver asks this at each pass, before it starts any of `tasks`. If the answer is yes, it calls `whileHeld`. */
  isDue(tasks: ActiveTask[]): boolean {
    const before = this.atomic;
    // Nobody knows when an approval will come, so a block that waits for one is not waited for.
    this.atomic = tasks.flatMap(({ atomic, status }) =>
      atomic === undefined || status.state === 'AWAITING_APPROVAL' ? [] : [atomic],
    );
    // A block that this pass has entered has done nothing yet. At the first pass of a resumed run, any may have.
    const isHalfDone = this.atomic.some((block) => before?.includes(block) ?? true);
    return this.request !== undefined && (this.request.isOverdue || !isHalfDone);
  }

  async whileHeld(): Promise<void> {
    const { request } = this;
    request?.held();
    if (request) await abortable(request.released, [this.signal]);
  }

  /** Notes a task that is executing until `control` aborts. */
  track(task: ActiveTask, control: AbortController): void {
    const { signal } = control;
    this.executing.set(signal, { task, control });
    signal.addEventListener('abort', () => this.executing.delete(signal), { once: true });
  }

  /** Throws if the task must not write, because it is stopped or has to start again. */
  beforeWrite(signal: AbortSignal): void {
    if (this.outdated.has(signal)) this.executing.get(signal)?.control.abort(PAUSED);
    signal.throwIfAborted();
  }

  hasInterrupted(signal: AbortSignal): boolean {
    return signal.reason === PAUSED;
  }
}
