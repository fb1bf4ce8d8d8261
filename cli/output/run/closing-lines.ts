// This module writes the last lines of a command that ran a plan: what no run has said, and the next command.
import { adviceForBlockedInstance, adviceForRun, clearRunAhead } from '../../../engine/api/explain/advice.ts';
import type { Advice } from '../../../engine/api/explain/command.ts';
import { isFinished } from '../../../engine/api/kplan-objects.ts';
import { Label } from '../../../engine/api/labels.ts';
import { causeOf } from '../../../engine/api/explain/run-cause.ts';
import type { Client, Outcome, PlanRun } from '../../../engine/index.ts';
import { stoppedWaiting } from '../../interruption.ts';
import type { Line } from '../line.ts';
import { adviceLines, suggestion } from '../suggestion.ts';

/** Each command gives the words that fit it. */
export interface Wording {
  instance: string;
  /** This command continues the work after an interruption. The default is the advice for the run. */
  continuation?: string;
  /** This one does if the work has no run yet, because the plan commands would choose another run. */
  beforeAnyRun?: string;
  /** For --no-wait, this says what became of the run. The default is `was created`. */
  verb?: string;
}

// The advice is a courtesy, so a cluster that does not answer must not delay the exit.
const LOOKUP_TIME = 2000;

/** A plan command defaults to the active run, which may be another one. But a rollout resumes as a whole. */
function forRun(words: string, run: PlanRun): string {
  if (isFinished(run.status?.state) || !words.startsWith('plan ')) return words;
  const isRollout = run.metadata.labels?.[Label.cause] === 'lifecycle' && words === 'plan resume';
  return isRollout ? words : `${words} --run ${run.metadata.name}`;
}

function commandFor(words: string, { runs }: Outcome, wording: Wording, namespace: string): string {
  const last = runs.at(-1);
  return suggestion(
    last ? forRun(words, last) : (wording.beforeAnyRun ?? wording.continuation ?? words),
    wording.instance,
    namespace,
  );
}

/** The command's own runs do not explain a refused spec, a suspension or a run ahead of them, so the Instance is read. */
async function adviceFromInstance(
  client: Client,
  { runs }: Outcome,
  { instance, continuation }: Wording,
): Promise<Advice[]> {
  if (continuation) return [];
  const status = await client
    .status({ instance }, { signal: AbortSignal.timeout(LOOKUP_TIME) })
    .catch(() => undefined);
  if (!status) return [];
  const { run, hasExecutor } = status;
  const blocked = adviceForBlockedInstance(status.instance);
  const isAhead =
    run && hasExecutor === false && !runs.some(({ metadata }) => metadata.name === run.metadata.name);
  return blocked.length === 0 && isAhead ? clearRunAhead(run) : blocked;
}

function startedLine(outcome: Outcome, wording: Wording, namespace: string): Line {
  const { continuation = 'plan resume', verb = 'was created' } = wording;
  const last = outcome.runs.at(-1);
  const what = last ? `Run ${last.metadata.name} ${verb}` : 'The request is recorded';
  return outcome.message
    ? [`${what}; ${outcome.message}. To continue: ${commandFor(continuation, outcome, wording, namespace)}`]
    : [`${what}. To follow it: ${commandFor('plan status --wait', outcome, wording, namespace)}`];
}

async function unfinishedLines(
  client: Client,
  outcome: Outcome,
  wording: Wording,
  signal: AbortSignal,
): Promise<Line[]> {
  const last = outcome.runs.at(-1);
  const stopped = [`${stoppedWaiting(signal)} The work is not finished.`];
  const cause = last && !isFinished(last.status?.state) ? causeOf(last) : undefined;
  if (last && cause?.problem && !wording.continuation)
    return [
      [`${stoppedWaiting(signal)} The work is not finished: ${cause.message}`],
      ...adviceLines(adviceForRun(last)),
    ];
  const first = outcome.message ? await adviceFromInstance(client, outcome, wording) : [];
  const command = commandFor(wording.continuation ?? 'plan resume', outcome, wording, client.namespace);
  return [stopped, ...adviceLines(first), [`To continue: ${command}`]];
}

async function failedLines(client: Client, outcome: Outcome, wording: Wording): Promise<Line[]> {
  const { runs, earlierRun } = outcome;
  const last = runs.at(-1) ?? earlierRun;
  // `uninstall` knows its own flags, and gives its own advice.
  if (wording.continuation) return [];
  const hasFailed = last && isFinished(last.status?.state) && last.status?.state !== 'COMPLETE';
  if (!hasFailed) return adviceLines(await adviceFromInstance(client, outcome, wording));
  // The user has asked for the same spec again, so the cause has probably been fixed outside it.
  if (earlierRun && runs.length === 0) return adviceLines(adviceForRun(earlierRun, { isRetry: true }));
  return adviceLines(adviceForRun(last));
}

export async function closingLines(
  client: Client,
  outcome: Outcome,
  wording: Wording,
  signal: AbortSignal,
): Promise<Line[]> {
  const { state, message, runs, failedRun } = outcome;
  if (state === 'started') return [startedLine(outcome, wording, client.namespace)];
  const wasShown = runs.some(({ metadata, status }) => metadata.name === failedRun && status?.finishedAt);
  const remark = message && !wasShown ? `${state === 'failed' ? 'error: ' : ''}${message}` : undefined;
  const remarks = remark?.split('\n').map((text) => [text]) ?? [];
  if (state === 'complete') return remarks;
  const next =
    state === 'failed'
      ? failedLines(client, outcome, wording)
      : unfinishedLines(client, outcome, wording, signal);
  return [...remarks, ...(await next)];
}
