// Checks each kind of action with the client, and says what it would do. Nothing is written before `act` is called.
import { openApprovals } from '../../../engine/api/explain/advice.ts';
import { stepsByPath } from '../../../engine/api/explain/run-cause.ts';
import { isFinished } from '../../../engine/api/kplan-objects.ts';
import { isForbidden } from '../../../engine/entry-points/errors.ts';
import { readGivenValues } from '../../../engine/entry-points/values.ts';
import {
  type ChangeRequest,
  type Diff,
  InputError,
  type Outcome,
  type PackageInfo,
  type PlanRun,
  type RunOptions,
  type Status,
  type Values,
} from '../../../engine/index.ts';
import type { ActionRequest, Preview, Texts } from '../../api/actions.ts';
import type { InstanceId } from '../../api/views.ts';
import type { ServerContext } from '../context.ts';
import { diffViewOf } from '../views/diff.ts';
import { commandFor, executingFlags, valueFlags } from './command.ts';
import { dangersOf } from './dangers.ts';
import { resumedWork } from './resumed-work.ts';

/** An action that has passed its checks. */
export interface Proposal extends Omit<Preview, 'id'> {
  act(options: RunOptions): Promise<Outcome>;
}

/** The Instance as it was when the preview began. */
export interface Situation extends Status {
  context: ServerContext;
  hasController: boolean;
  /** Reads a package of the Instance's namespace. The default is the Instance's own. */
  readPackage(operatorVersion?: string): Promise<PackageInfo>;
}

type Request<Action> = Extract<ActionRequest, { action: Action }>;

function idOf({ namespace, instance }: InstanceId): InstanceId {
  return { namespace, instance };
}

function valuesOf(texts: Texts): Values {
  const assignments = Object.entries(texts).map(([name, text]) => `${name}=${text}`);
  return (declarations) => readGivenValues(declarations, { assignments, files: [] });
}

function requireOpenRun({ run }: Situation): PlanRun {
  if (run && !isFinished(run.status?.state)) return run;
  throw new InputError(`run ${run?.metadata.name} is already ${run?.status?.state}`);
}

async function trigger(request: Request<'trigger'>, situation: Situation): Promise<Proposal> {
  const { client, clusterDomain } = situation.context;
  const { instance, plan } = request;
  const asked = { ...idOf(request), plan, args: valuesOf(request.args) };
  const { diff } = await client.previewTrigger(asked, { clusterDomain });
  const pkg = await situation.readPackage();
  const flags = valueFlags(request.args, pkg.plans.find(({ name }) => name === plan)?.parameters ?? []);
  const { activeRun } = situation.instance.status ?? {};
  return {
    summary: `Run plan ${plan} on ${instance}.`,
    dangers: dangersOf(diff, pkg),
    notes: activeRun ? [`It waits in the queue until run ${activeRun} has ended.`] : [],
    command: commandFor(
      ['plan', 'trigger', '--name', plan],
      request,
      executingFlags(situation.context),
      flags,
    ),
    diff: diff && diffViewOf(diff, pkg),
    executesHere: !situation.hasController,
    act: (options) => client.trigger(asked, options),
  };
}

async function change(request: Request<'update' | 'rollback'>, situation: Situation): Promise<Proposal> {
  const { client, clusterDomain } = situation.context;
  const isUpdate = request.action === 'update';
  const { parameters, reset } = isUpdate ? request : { parameters: {}, reset: [] };
  const asked: ChangeRequest = {
    action: request.action,
    ...idOf(request),
    ...(isUpdate && { parameters: valuesOf(parameters), reset }),
  };
  const prepared = await client.prepare(asked, { clusterDomain });
  const diff: Diff | undefined = await prepared
    .diff({ drift: true })
    .catch((error: unknown) => (isForbidden(error) ? undefined : Promise.reject(error)));
  const pkg = await situation.readPackage();
  // A rollback shows the objects of two versions, and runs the plans of the older one.
  const next = await situation.readPackage(diff?.operatorVersion?.after);
  const { activeRun, owed = [] } = situation.instance.status ?? {};
  const words = [request.action, ...reset.flatMap((name) => ['--reset', name])];
  return {
    summary: isUpdate ? `Change the parameters of ${request.instance}.` : `Roll ${request.instance} back.`,
    dangers: [
      ...(isUpdate
        ? []
        : ['It goes back to the earlier version and parameters, but the data stays as it is now.']),
      ...(activeRun && owed.length > 0 ? [`It stops the rollout that run ${activeRun} is making.`] : []),
      ...dangersOf(diff, next),
    ],
    notes: [...prepared.notes],
    command: commandFor(
      words,
      request,
      executingFlags(situation.context),
      valueFlags(parameters, pkg.parameters),
    ),
    diff: diff && diffViewOf(diff, { tasks: [...pkg.tasks, ...next.tasks] }),
    executesHere: !situation.hasController,
    act: (options) => prepared.apply(options),
  };
}

async function resume(request: Request<'resume'>, situation: Situation): Promise<Proposal> {
  const { context, hasController, hasExecutor } = situation;
  const [pkg, work] = await Promise.all([situation.readPackage(), resumedWork(request, situation, context)]);
  const named = request.run === undefined ? [] : ['--run', request.run];
  return {
    summary: work.summary,
    dangers: [...work.dangers, ...('diff' in work ? dangersOf(work.diff, pkg) : [])],
    notes: [],
    command: commandFor(['plan', 'resume', ...named], request, executingFlags(context)),
    diff: work.diff && diffViewOf(work.diff, pkg),
    executesHere: !hasController && !hasExecutor,
    act: (options) => context.client.resume({ ...idOf(request), run: request.run }, options),
  };
}

function approve(request: Request<'approve'>, situation: Situation): Proposal {
  const { client, clusterFlags } = situation.context;
  const run = requireOpenRun(situation);
  const approvals = openApprovals(run);
  if (approvals.length === 0) throw new InputError(`run ${request.run} awaits no approval`);
  const executesHere = !situation.hasController && situation.hasExecutor === false;
  const asked = { ...idOf(request), run: request.run };
  const command = (verb: string, flags: string[]): string =>
    commandFor(['plan', verb, '--run', request.run], request, flags);
  // Parallel steps may each ask, and one approval answers them all.
  const questions = stepsByPath(run).flatMap(([step, { tasks }]) =>
    tasks
      .filter(({ approval }) => approval && approvals.includes(approval))
      .map(({ message }) => `Step ${step} asks: ${message}`),
  );
  return {
    summary: `Approve run ${request.run}.`,
    dangers: [
      'The run goes on with the steps that its package holds back for an approval. That cannot be taken back.',
    ],
    notes: questions,
    command: [
      command('approve', clusterFlags),
      ...(executesHere ? [command('resume', executingFlags(situation.context))] : []),
    ].join(' && '),
    executesHere,
    async act(options) {
      const approval = await client.approve({ ...asked, approvals });
      if (executesHere && !approval.hasExecutor) return client.resume(asked, options);
      return { state: 'started', runs: [approval.run], message: `Approved ${approval.tasks.join(', ')}.` };
    },
  };
}

function cancel(request: Request<'cancel'>, situation: Situation): Proposal {
  const { client } = situation.context;
  const { run, force } = request;
  const hasBegun = requireOpenRun(situation).status?.startedAt !== undefined;
  return {
    summary: `Cancel run ${run}.`,
    dangers: [
      hasBegun
        ? 'The run stops part of the way through, and its running Jobs are deleted. Its undo and finally steps run.'
        : 'The run leaves the queue, and does not run.',
      ...(force
        ? [
            'An atomic step stops too, although its package says that it must not be interrupted.',
            'If its undo or finally steps have already begun, they are stopped too and stay unfinished.',
          ]
        : []),
    ],
    notes: [],
    command: commandFor(
      ['plan', 'cancel', '--run', run, ...(force ? ['--force'] : [])],
      request,
      executingFlags(situation.context),
    ),
    executesHere: hasBegun && !situation.hasController && !situation.hasExecutor,
    act: (options) => client.cancel({ ...idOf(request), run, force }, options),
  };
}

export async function propose(request: ActionRequest, situation: Situation): Promise<Proposal> {
  switch (request.action) {
    case 'trigger':
      return trigger(request, situation);
    case 'update':
    case 'rollback':
      return change(request, situation);
    case 'resume':
      return resume(request, situation);
    case 'approve':
      return approve(request, situation);
    case 'cancel':
      return cancel(request, situation);
  }
}
