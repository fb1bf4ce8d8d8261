// Advances a block, which is a phase or a step. Both can have when, forEach and atomic.
import {
  isFinished,
  type Loop,
  type PhaseStatus,
  type State,
  type StepStatus,
} from '../api/kplan-objects.ts';
import { Limits } from '../api/limits.ts';
import type { Step } from '../package/package.ts';
import { InputError } from '../util/errors.ts';
import { type Frame, positionsOf, producersOf, visibleOutputs } from './frame.ts';
import { begin, end, type Halt, noteFailure, type Pass } from './pass.ts';

/** An Ending says how a block ended. */
export interface Ending {
  state: State;
  message?: string;
}

/** A Block is a phase or a step, reduced to what the two have in common. */
export interface Block {
  /** Such as `step main/app`. */
  title: string;
  /** For a step, such as `main/app`. */
  stepPath?: string;
  definition: Pick<Step, 'when' | 'forEach' | 'atomic'>;
  status: PhaseStatus | StepStatus;
  /** The steps that a forEach on this block repeats. */
  steps: StepStatus[];
  resetBody(): void;
  /** Returns how the body ended, or nothing while it is running. */
  advanceBody(frame: Frame, halt: Halt | undefined): Ending | undefined;
}

export function advanceBlock(block: Block, frame: Frame, halt: Halt | undefined, pass: Pass): void {
  const { status } = block;
  if (isFinished(status.state)) return;
  if (status.state === 'PENDING' && (halt || !pass.mayStart)) return;
  const ending = endingOrFailure(block, pass, () => {
    if (status.state === 'PENDING' && !enterBlock(block, frame, pass)) return skip(block);
    if (status.loop) return advanceLoop({ ...block, loop: status.loop }, frame, halt, pass);
    return advanceBody(block, frame, halt);
  });
  if (ending) end(status, ending.state, pass.now, ending.message);
}

function endingOrFailure(block: Block, pass: Pass, advance: () => Ending | undefined): Ending | undefined {
  try {
    return advance();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    noteFailure(pass.status, `${block.title}: ${error.message}`, block.stepPath);
    return { state: 'FAILED', message: error.message };
  }
}

function advanceBody(block: Block, frame: Frame, halt: Halt | undefined): Ending | undefined {
  if (!block.definition.atomic) return block.advanceBody(frame, halt);
  const atomic = frame.atomic ?? `${frame.prefix.key}${block.title}/${positionsOf(frame)}`;
  return block.advanceBody({ ...frame, atomic }, halt?.force ? halt : undefined);
}

/** Begins the block. Returns false if its condition says to skip it. */
function enterBlock({ definition, status, steps }: Block, frame: Frame, pass: Pass): boolean {
  begin(status, pass.now);
  if (definition.atomic) pass.mustStore = true;
  const { when, forEach } = definition;
  if (forEach === undefined) return when === undefined || pass.evaluator.condition(when, frame);
  const items = pass.evaluator.list(forEach, frame);
  if (items.length > Limits.forEachItems) {
    throw new InputError(`forEach gave ${items.length} items, and the limit is ${Limits.forEachItems}`);
  }
  const repeated = new Set(steps.flatMap(producersOf).map(({ name }) => name));
  const before = Object.entries(visibleOutputs(pass.run, frame)).filter(
    ([name, outputs]) => repeated.has(name) && Object.keys(outputs).length > 0,
  );
  status.loop = { items: items.map((item) => JSON.stringify(item)), position: 0 };
  if (before.length > 0) status.loop.outputsBefore = Object.fromEntries(before);
  return true;
}

function skip({ steps, status }: Block, message = 'its condition is false'): Ending {
  for (const step of steps) {
    if (step !== status) step.state = 'SKIPPED';
    for (const task of step.tasks) task.state = 'SKIPPED';
  }
  return { state: 'SKIPPED', message };
}

function advanceLoop(
  block: Block & { loop: Loop },
  outer: Frame,
  halt: Halt | undefined,
  pass: Pass,
): Ending | undefined {
  const { loop } = block;
  const frame = { ...outer, loops: [...outer.loops, { loop, steps: block.steps }] };
  for (; loop.position < loop.items.length; loop.position += 1) {
    if (!loop.entered) {
      if (halt) return { state: 'CANCELLED', message: halt.message };
      if (!pass.mayStart) return undefined;
      if (!enterItem(block, frame, pass)) continue;
    }
    const ending = advanceBody(block, frame, halt);
    if (ending?.state !== 'COMPLETE') return ending;
    delete loop.entered;
  }
  if (loop.items.length === 0) return skip(block, 'its list is empty');
  return loop.skipped === loop.items.length ? skip(block) : { state: 'COMPLETE' };
}

function enterItem(block: Block & { loop: Loop }, frame: Frame, pass: Pass): boolean {
  const { loop, definition } = block;
  block.resetBody();
  if (definition.when === undefined || pass.evaluator.condition(definition.when, frame)) {
    loop.entered = true;
    if (definition.atomic) pass.mustStore = true;
    return true;
  }
  loop.skipped = (loop.skipped ?? 0) + 1;
  skip(block);
  return false;
}
