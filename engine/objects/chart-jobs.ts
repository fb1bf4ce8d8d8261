// Finds the Jobs among a chart's objects. The inventory does not name Jobs, and these outlast the run that made them.
import { labelValue } from '../api/derived-name.ts';
import type { KubeObject } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import { conditionOf } from '../health/status/conditions.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isChartTemplate } from '../package/chart-tasks/releases.ts';
import { type Entry, isJob } from './inventory.ts';
import { isKept, ownedSelector, type Owner } from './owner.ts';

/** The annotation with a hash of the Job's spec, which cannot be changed. A hook does not have it. */
export const SPEC_HASH = 'kplan.dev/spec-hash';

/** These say whose Jobs are meant. `entries` is the inventory, which knows the namespaces that have any. */
export interface JobHolder {
  cluster: Cluster;
  owner: Owner;
  entries: Entry[];
}

/** Such a Job must stay when its run goes. Without it, the next revision would do its work again. */
export function isCompletedChartJob(job: KubeObject): boolean {
  return job.metadata.annotations?.[SPEC_HASH] !== undefined && conditionOf(job, 'Complete') !== undefined;
}

/** Returns the Jobs of the release with this `chartTemplate`, without those that are marked to be kept. */
export async function prunableJobsOf(
  template: string,
  { cluster, owner, entries }: JobHolder,
): Promise<KubeObject[]> {
  const labelSelector = `${ownedSelector(owner)},${Label.template}=${labelValue(template)}`;
  const lists = entries
    .filter(isJob)
    .map(({ apiVersion, kind, namespace }) => cluster.list({ apiVersion, kind, namespace, labelSelector }));
  return (await Promise.all(lists)).flat().filter((job) => !isKept(job));
}

/** Returns the Jobs of the releases that are pruned as a whole. `due` are the entries that are about to be pruned. */
export async function jobsOfDroppedReleases(
  due: Entry[],
  isWanted: (template: string) => boolean,
  holder: JobHolder,
): Promise<KubeObject[]> {
  const templates = [...new Set(due.map(({ template }) => template))];
  const dropped = templates.filter((template) => isChartTemplate(template) && !isWanted(template));
  return (await Promise.all(dropped.map((template) => prunableJobsOf(template, holder)))).flat();
}
