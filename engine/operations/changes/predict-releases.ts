// Renders the charts that a change's plans would apply, and stores nothing. The check before a change and the diff use it.
import { checkedHelm } from '../../helm/program.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ownerOf } from '../../objects/owner.ts';
import { dependsOnUnknown, hasChartsWithin, releaseSpecOf } from '../../package/chart-tasks/releases.ts';
import { chartPath } from '../../package/charts/chart.ts';
import { planOf } from '../../package/offline-scope.ts';
import { type PredictedTask, predictTasks, withUnknown } from '../../package/prediction/tasks.ts';
import { secretValuesOf } from '../../parameters/base-scope.ts';
import { releaseRecords } from '../../parameters/release-records.ts';
import { redactorOf } from '../../run/redact.ts';
import { chartAppliedBy, childInstanceOf, guardsLaterTasks } from '../../tasks/definitions/queries.ts';
import { type Release, releaseOf } from '../../tasks/helm/release.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import type { Package } from '../../package/package.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import { predictChild } from './child-charts.ts';

/** These are the parts of a change that its charts depend on. */
export interface ChartChange {
  package: Package;
  instance: Instance;
  isRollback?: boolean;
  whileRendering?: () => void;
}

// Helm says this when a chart calls `fail` or `required`, or reads a field of something that is not there.
const MAY_DEPEND_ON_CLUSTER = /execution error|nil pointer|error calling|index of/;

/** Whether what earlier tasks do to the cluster may remove the cause of the error. */
function mayHeal(error: InputError, text = ''): boolean {
  return MAY_DEPEND_ON_CLUSTER.test(error.message) && /\blookup\b|\.APIVersions\b/.test(text);
}

/** Returns undefined if only the run can render the task's chart. `isFirst` says that no task acts before it. */
export async function predictRelease(
  cluster: Cluster,
  { package: pkg, instance, isRollback = false, whileRendering }: ChartChange,
  { task, scope, certain }: PredictedTask,
  isFirst: boolean,
): Promise<Release | undefined> {
  const chart = chartAppliedBy(task);
  if (!chart || dependsOnUnknown(pkg, chart, scope)) return undefined;
  const owner = ownerOf(instance, pkg.operator);
  const records = releaseRecords(cluster, owner);
  const options = { cluster, owner, records, isRollback, whileRendering, store: false };
  try {
    return await releaseOf(releaseSpecOf(pkg, chart, scope), options);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (certain && (isFirst || !mayHeal(error, pkg.files[chartPath(chart)]))) throw error;
    return undefined;
  }
}

function leadsToChart({ task }: PredictedTask, { children }: Package): boolean {
  const written = childInstanceOf(task);
  const child = written && children.get(written.package);
  return child ? hasChartsWithin(child) : chartAppliedBy(task) !== undefined;
}

/** Renders the task's chart, or those of its child Instance. Returns false if only the run can do that. */
async function checkTask(
  cluster: Cluster,
  change: ChartChange,
  predicted: PredictedTask,
  isFirst: boolean,
): Promise<boolean> {
  const written = childInstanceOf(predicted.task);
  if (!written) return (await predictRelease(cluster, change, predicted, isFirst)) !== undefined;
  const child = await predictChild(cluster, change, written, predicted);
  if (!child) return false;
  const next = { ...child, isRollback: change.isRollback, followsTasks: !isFirst };
  await preflightCharts(cluster, next, child.scope, child.plans);
  return true;
}

/**
 * Refuses a broken chart or value, or a missing `helm`, before anything is written. `followsTasks` marks a child
 * Instance that comes after other tasks of its parent.
 */
export async function preflightCharts(
  cluster: Cluster,
  change: ChartChange & { followsTasks?: boolean },
  scope: Scope,
  plans: string[],
): Promise<void> {
  const { package: pkg, followsTasks } = change;
  const tasksOf = (plan: string): PredictedTask[] => {
    const expected = withUnknown({ ...scope, run: { id: '', plan } }, 'run.id', 'state', 'args');
    return [...predictTasks(pkg, { phases: planOf(pkg, plan).phases }, expected, { cautious: true })];
  };
  try {
    const tasks = plans.flatMap(tasksOf);
    // An Assert may guard the later tasks against bad values, and its message is the better one.
    const guard = tasks.findIndex(({ task }) => guardsLaterTasks(task));
    for (const [index, predicted] of tasks.entries()) {
      if (!leadsToChart(predicted, pkg)) continue;
      const [isGuarded, isFirst] = [guard >= 0 && guard < index, index === 0 && !followsTasks];
      if (isGuarded || !(await checkTask(cluster, change, predicted, isFirst))) await checkedHelm();
    }
  } catch (error) {
    if (error instanceof InputError) error.message = redactorOf(secretValuesOf(scope))(error.message);
    throw error;
  }
}
