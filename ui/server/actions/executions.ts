// Sees each confirmed action to its end, as its command would, whether or not a page is still open.
import type { Outcome, PlanRun } from '../../../engine/index.ts';
import { messageOf } from '../../../engine/util/errors.ts';
import type { ActionRequest, ActionResult } from '../../api/actions.ts';
import type { ServerContext } from '../context.ts';
import { Refusal } from '../failures.ts';
import { commandFor, executingFlags } from './command.ts';
import type { Proposal } from './proposals.ts';

/** Work that was executed here, and that was left when the server stopped. */
export interface Unfinished {
  what: string;
  /** It continues the work. */
  command: string;
}

const VERBS: Record<ActionRequest['action'], string> = {
  trigger: 'was created',
  update: 'was created',
  rollback: 'was created',
  resume: 'will resume',
  approve: 'is approved',
  cancel: 'is asked to stop',
};

function resultOf(
  { action, namespace, instance }: ActionRequest,
  run: PlanRun,
  message?: string,
): ActionResult {
  const { name } = run.metadata;
  return { message: message ?? `Run ${name} ${VERBS[action]}.`, run: { namespace, instance, run: name } };
}

/** This is the answer to an action that has ended before any run was seen. */
function resultWithoutRun(request: ActionRequest, { state, runs, message }: Outcome): ActionResult {
  const run = runs.at(-1);
  if (run) return resultOf(request, run, message);
  if (state === 'failed') throw new Refusal('failed', message ?? 'The action has failed.');
  const usual =
    state === 'complete'
      ? `Instance ${request.instance} is up to date: no plan had to run.`
      : 'No run has begun.';
  return { message: message ?? usual };
}

/** The actions that are under way. */
export class Executions {
  private readonly active = new Map<Promise<Unfinished | undefined>, Set<string | undefined>>();

  constructor(private readonly context: ServerContext) {}

  executes({ metadata }: PlanRun): boolean {
    return [...this.active.values()].some((uids) => uids.has(metadata.uid));
  }

  /** Resolves as soon as there is a run to show. `isWritten` says whether a spec after `generation` has been stored. */
  start(
    request: ActionRequest,
    proposal: Proposal,
    { generation, isWritten }: { generation: number; isWritten: () => Promise<boolean> },
  ): Promise<ActionResult> {
    const { signal, clusterDomain } = this.context;
    signal.throwIfAborted();
    const log = (text: string): void => this.context.log(`${request.namespace}/${request.instance}: ${text}`);
    const executed = new Set<string | undefined>();
    const isChange = request.action === 'update' || request.action === 'rollback';
    return new Promise((answer, refuse) => {
      let last: PlanRun | undefined;
      log(proposal.summary);
      const outcome = proposal.act({
        signal,
        clusterDomain,
        onRun(run) {
          if (proposal.executesHere) executed.add(run.metadata.uid);
          if (run.spec.instance !== request.instance) return;
          last = run;
          if (!isChange || (run.status?.inputs?.generation ?? Infinity) > generation)
            return answer(resultOf(request, run));
          // The run of an earlier spec may still complete, and must not pass for the run of this change.
          const message = `The change is stored. Its rollout begins when run ${run.metadata.name} has ended.`;
          isWritten().then(
            (yes) => answer(yes ? { message } : resultOf(request, run)),
            () => {},
          );
        },
        onNote(note) {
          log(note);
          // A rollout that waits behind another run has no run of its own yet.
          if (isChange && !last && !proposal.notes.includes(note))
            isWritten().then(
              (yes) => yes && answer({ message: `The change is stored: ${note}` }),
              () => {},
            );
        },
      });
      outcome.then((ended) => resultWithoutRun(request, ended)).then(answer, refuse);
      const work = outcome
        .then(
          ({ state, message }) => {
            if (!signal.aborted && state !== 'started') log(describeEnd(last, state, message));
            return state === 'unfinished';
          },
          (error: unknown) => {
            if (!signal.aborted) log(`error: ${messageOf(error)}`);
            return last !== undefined;
          },
        )
        .then((isLeft) => (isLeft && proposal.executesHere ? this.unfinished(request, last) : undefined))
        .finally(() => this.active.delete(work));
      this.active.set(work, executed);
    });
  }

  /** Call it after the signal has aborted. It resolves once every Lease is released. */
  async ended(): Promise<Unfinished[]> {
    return (await Promise.all(this.active.keys())).filter((each) => each !== undefined);
  }

  /** Once a cancelled run has stopped, a resume would start a new one. A rollout resumes as a whole. */
  private unfinished(request: ActionRequest, run: PlanRun | undefined): Unfinished {
    const verb = request.action === 'cancel' ? 'cancel' : 'resume';
    const isNamed = run && (verb === 'cancel' || !run.status?.inputs?.lifecycle);
    const words = ['plan', verb, ...(isNamed ? ['--run', run.metadata.name] : [])];
    const what = run ? `Run ${run.metadata.name}` : `The work on Instance ${request.instance}`;
    return { what, command: commandFor(words, request, executingFlags(this.context)) };
  }
}

function describeEnd(run: PlanRun | undefined, state: Outcome['state'], message: string | undefined): string {
  const ending = run ? `run ${run.metadata.name} is ${run.status?.state ?? 'PENDING'}` : state;
  return message ? `${ending}: ${message}` : ending;
}
