// Takes one step of a test and judges it, again and again if the step has `within`.
import { pause } from '../../util/abort.ts';
import { LONGEST_TIMER, parseDuration } from '../../util/duration.ts';
import { messageOf } from '../../util/errors.ts';
import { judgeEnding } from './assertions.ts';
import { nameOf } from './check-steps.ts';
import type { StepResult } from './step-result.ts';
import type { TestCase, TestStep, ValuesAt } from './test-files.ts';

/** Does a step's action. The signal ends the step, and what its result would check. */
export type Take = (
  step: TestStep,
  values: ValuesAt,
  signal: AbortSignal,
) => Promise<StepResult> | StepResult;

/** What all steps of one test share. */
export interface StepContext {
  test: TestCase;
  take: Take;
  signal: AbortSignal;
  onNote(note: string): void;
}

/** What is wrong, and the index of the assertion that says so. */
type Problem = [message: string, assertion?: number];

const REPEAT_AFTER = 200;

async function problemsOf(step: TestStep, result: StepResult): Promise<Problem[]> {
  const unexpected = judgeEnding(result, step.expect);
  if (unexpected) return [[unexpected]];
  const problems: Problem[] = [];
  for (const [position, assertion] of (step.assert ?? []).entries()) {
    const problem = await result.check(assertion);
    if (problem) problems.push([problem, position]);
  }
  if (problems.length === 0) await result.saveOutputs?.();
  return problems;
}

/** Only a command is run again. After any other action, only the assertions are repeated. */
async function repeat(
  step: TestStep,
  act: () => Promise<StepResult>,
  signal: AbortSignal,
): Promise<Problem[]> {
  const result = step.exec ? undefined : await act();
  if (result && judgeEnding(result, step.expect)) return problemsOf(step, result);
  let problems: Problem[] = [];
  for (;;) {
    try {
      problems = await problemsOf(step, result ?? (await act()));
      if (problems.length === 0) return [];
      await pause(REPEAT_AFTER, [signal]);
    } catch (error) {
      // An attempt that was cut short says less than the one before it.
      if (signal.aborted) return [[messageOf(signal.reason)], ...problems];
      // The pod may be gone or not running yet, which is what the test is waiting out.
      problems = [[messageOf(error)]];
      await pause(REPEAT_AFTER, [signal]).catch(() => undefined);
    }
  }
}

/** Returns a line for each failure, with its file and line. */
export async function runStep(step: TestStep, index: number, context: StepContext): Promise<string[]> {
  const { test, take } = context;
  const { within } = step;
  const started = performance.now();
  const limit = new AbortController();
  const expire = (): void => limit.abort(new Error(`the step's ${within} ran out`));
  const timer = within && setTimeout(expire, Math.min(parseDuration(within) ?? 0, LONGEST_TIMER));
  const signal = AbortSignal.any([context.signal, limit.signal]);
  const values: ValuesAt = (path, declarations) => test.values(['steps', index, ...path], declarations);
  const act = async (): Promise<StepResult> => {
    signal.throwIfAborted();
    return take(step, values, signal);
  };
  const judged = within ? repeat(step, act, signal) : act().then((result) => problemsOf(step, result));
  const problems = await judged.catch((error: unknown): Problem[] => [[messageOf(error)]]);
  clearTimeout(timer);
  if (within && problems.length === 0)
    context.onNote(
      `${nameOf(step)}: passed after ${((performance.now() - started) / 1000).toFixed(1)}s of ${within}`,
    );
  return problems.map(([message, assertion]) => {
    const path = assertion === undefined ? [] : ['assert', assertion];
    return `${test.locate(['steps', index, ...path])}: ${nameOf(step)}: ${message}`;
  });
}
