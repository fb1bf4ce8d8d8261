// This module runs an Apply task: it renders the objects, writes them in order, and waits for them.
import { groupKind, keyOf, type KubeObject, nameOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { combine, type Trouble } from '../../health/trouble.ts';
import type { Verdict } from '../../health/verdict.ts';
import { isControlledByOther } from '../../objects/applying/controlled.ts';
import { withRequiredPlaceholders } from '../../objects/applying/filled-in.ts';
import { surroundingsOf } from '../../objects/applying/surroundings.ts';
import { droppingToleratedFields } from '../../objects/applying/tolerated-fields.ts';
import { addConfigHash } from '../../objects/config-hash.ts';
import { isJob, type Yielded } from '../../objects/inventory.ts';
import { PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { placed, stampYielded } from '../../objects/stamp.ts';
import { type Change, writeChange } from '../../objects/write.ts';
import { inWriteOrder, isFoundation } from '../../objects/write-order.ts';
import { isChartTemplate } from '../../package/chart-tasks/releases.ts';
import type { ApplyTask } from '../../package/package.ts';
import { evaluateCondition } from '../../template/cel/evaluate.ts';
import { counted } from '../../util/counted.ts';
import { InputError } from '../../util/errors.ts';
import { type JsonObject, sameJson } from '../../util/json.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import { removeSwitchedOff, renderResources } from '../delete/run.ts';
import { finishJob, type JobOptions, nameForExecution, startJob, stopJobs } from '../jobs/job.ts';
import type { TaskContext, TaskKind, TaskResult } from '../task.ts';
import type { Report } from '../tools.ts';
import { nameHostPortHolders, restartConfigUsers } from './after-apply.ts';
import { awaitHealthy } from './await-health.ts';
import { objectsToJudge } from './budget-timing.ts';

export const apply: TaskKind<ApplyTask> = {
  async run(task, context) {
    const { when, resources } = task.spec;
    if (when !== undefined && !evaluateCondition(when, context.scope))
      return removeSwitchedOff(resources, context);
    const rendered = renderResources(resources, context);
    const waits = waitsFor(task, rendered, context);
    const written = await applyObjects(rendered, context, task.spec.preserve);
    return waits ? awaitAll(written, context) : { message: `${counted(rendered.length, 'object')} applied` };
  },
  stop: (_task, context) => stopJobs(context),
};

/** Returns what to wait for: the objects as they were written, and the workloads that their change has restarted. */
export async function applyObjects(
  rendered: Yielded[],
  context: TaskContext,
  preserve?: string[],
): Promise<KubeObject[]> {
  const foundations = rendered.filter(({ object }) => isFoundation(object));
  const rest = rendered.filter(({ object }) => !isFoundation(object));
  const first = foundations.length > 0 ? await writeAll(foundations, preserve, context) : [];
  if (rest.length > 0)
    await awaitHealthy(
      first.map(({ after }) => after),
      context,
      context.report,
    );
  const changes = [...first, ...(await writeAll(rest, preserve, context))];
  await nameHostPortHolders(changes, context);
  return [...changes.map(({ after }) => after), ...(await restartConfigUsers(changes, context))];
}

function waitsFor(task: ApplyTask, rendered: Yielded[], context: TaskContext): boolean {
  const wait = context.package.templates.renderValue(task.spec.wait ?? true, context.scope);
  if (typeof wait !== 'boolean')
    throw new InputError(`wait must be true or false, not ${JSON.stringify(wait)}`);
  const job = rendered.find(({ object }) => isJob(object));
  if (job && !wait) throw new InputError(`${job.template}: a Job is always waited for; remove wait: false`);
  return wait;
}

async function prepare(rendered: Yielded[], context: TaskContext): Promise<Yielded[]> {
  const { cluster, owner } = context;
  const prepared = new Map<string, Yielded>();
  for (const { template, object } of rendered) {
    const each = { template, object: await context.retrying(() => placed(object, cluster, owner.namespace)) };
    stampYielded(each, owner);
    if (isJob(object)) nameForExecution(each, context);
    const key = keyOf(refOf(each.object));
    const duplicate = prepared.get(key);
    if (duplicate)
      throw new InputError(
        `${nameOf(object)} is rendered twice, by ${duplicate.template} and by ${template}`,
      );
    prepared.set(key, each);
  }
  return [...prepared.values()];
}

/** Returns the objects as the server has them, and the Jobs as they were sent. */
async function writeAll(
  rendered: Yielded[],
  preserved: string[] | undefined,
  context: TaskContext,
): Promise<Change[]> {
  const { owner, run } = context;
  const { inventory } = run.instance;
  const prepared = await prepare(rendered, context);
  run.instance.assertOutputsCurrent?.(prepared);
  run.applied.makeRoomFor(prepared.filter(({ object }) => !isJob(object)).map(({ object }) => refOf(object)));
  const { cluster, known } = await run.beforeApply(prepared);

  const written = new Map<string, Change>();
  const hashInputs = {
    owner,
    read: async (ref: ObjectRef) => written.get(keyOf(ref))?.after ?? cluster.get(ref),
    secretSalt: () => run.instance.secretSalt(),
  };
  const options = {
    owner,
    preserve: preserved,
    surroundings: surroundingsOf(
      context.package,
      context.scope,
      async (ref) => !(await run.instance.isUnwanted(ref)),
      prepared,
    ),
    onRemoved: (object: KubeObject) => {
      inventory.remove([refOf(object)]);
      return run.instance.noteRemovals([`pruned ${nameOf(object)}`]);
    },
    warn: (message: string) => context.warn(message),
  };
  const write = async ({ template, object }: Yielded): Promise<Change> => {
    if (isJob(object)) return startJob(object, context).then(() => ({ after: object }));
    const sources = await addConfigHash(object, hashInputs);
    const probablyExists = known.has(keyOf(refOf(object)));
    const send = (): Promise<Change> => writeChange(cluster, object, { ...options, probablyExists });
    const change = await (isChartTemplate(template)
      ? droppingToleratedFields(object, send, options.warn)
      : send());
    const { before, after } = change;
    const preserve = withRequiredPlaceholders(object, preserved);
    const salt = await saltFor({ template, object }, after, context);
    run.applied.add(after, run.timeout, { before, preserve, salt });
    run.instance.noteApplied(after, { preserve, salt, prunable: run.prunable });
    await run.instance.noteSources(
      `${object.kind}/${object.metadata.name}`,
      isControlledByOther(after) ? [] : sources,
    );
    return change;
  };
  for (const tier of inWriteOrder(prepared)) {
    const results = await mapBounded(tier, PARALLEL_REQUESTS, (each) => context.retrying(() => write(each)));
    for (const result of results) written.set(keyOf(refOf(result.after)), result);
  }
  return [...written.values()];
}

/**
 * A salt costs a request. It is left out if the Secret holds only what the package and its plain values show anyway.
 */
async function saltFor(
  { template, object: sent }: Yielded,
  stored: KubeObject,
  { scope, run }: TaskContext,
): Promise<string | undefined> {
  if (groupKind(sent) !== 'Secret') return undefined;
  const isPlain =
    !isChartTemplate(template) &&
    scope.secrets.params.length + scope.secrets.args.length === 0 &&
    sameJson(sent.data, stored.data);
  return isPlain ? '' : run.instance.secretSalt();
}

/** Waits until the Jobs have succeeded and the other objects are healthy. */
export async function awaitAll(
  written: KubeObject[],
  context: TaskContext,
  options?: JobOptions,
): Promise<TaskResult> {
  const jobs = written.filter(isJob);
  const others = written.filter((object) => !isJob(object));
  const troubles: (Trouble | undefined)[] = [];
  // The waits run side by side and share the task's one message.
  const track = async <T>(slot: number, wait: (report: Report) => Promise<T>): Promise<T> => {
    const report = (trouble: Trouble | undefined): void => {
      troubles[slot] = trouble;
      const all = combine(troubles.filter((each) => each !== undefined));
      if (all) context.report(all.reason, all.problem);
    };
    const result = await context.retrying(() => wait((reason, problem) => report({ reason, problem })));
    report(undefined);
    return result;
  };
  const [verdicts, ...outputs] = await Promise.all([
    track(jobs.length, async (report) =>
      awaitHealthy(await objectsToJudge(others, context), context, report),
    ),
    ...jobs.map((job, index) => track(index, (report) => finishJob(job, context, report, options))),
  ]);
  if (written.some(({ kind }) => kind === 'StatefulSet'))
    await context.retrying(() => context.run.instance.state.labelPods(context.cluster));
  return {
    outputs: Object.assign({}, ...outputs) as JsonObject,
    message: describe(jobs, verdicts, others.length),
  };
}

function describe(jobs: KubeObject[], verdicts: Verdict[], applied: number): string {
  const existing = verdicts.filter(({ existsOnly }) => existsOnly).length;
  const [job] = jobs;
  const parts = [
    job && `${jobs.length === 1 ? nameOf(job) : counted(jobs.length, 'Job')} succeeded`,
    verdicts.length > existing && `${verdicts.length - existing} healthy`,
    existing > 0 && `${existing} ${existing === 1 ? 'exists' : 'exist'}`,
    applied > verdicts.length && `${applied - verdicts.length} judged later`,
  ];
  return parts.filter(Boolean).join(', ') || 'no objects';
}
