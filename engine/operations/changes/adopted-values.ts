// Reads the values of the Helm releases that `--adopt` is about to take over.
import { defaultInstanceName } from '../../api/derived-name.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { dependsOnUnknown, releaseIdOf } from '../../package/chart-tasks/releases.ts';
import { type ChartValues, keysNotIn } from '../../package/charts/values.ts';
import { bareScope } from '../../package/offline-scope.ts';
import type { Package } from '../../package/package.ts';
import { findRelease, givenValuesOf, type HelmRelease } from '../../takeover/find-release.ts';
import { releaseNames } from '../../takeover/helm-records.ts';
import { chartAppliedBy } from '../../tasks/definitions/queries.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';

/** This is the Instance that adopts. `before` is undefined for an install. */
interface Subject {
  instance: Instance;
  before: Instance | undefined;
  package: Package;
  parameters: JsonObject;
}

/** Says how Helm has left a release, unless it has completed its last revision. */
function stateNotes({ releaseName, running, deployed, latest }: HelmRelease): string[] {
  if (!running || latest.version === deployed?.version) return [];
  const { version } = running.revision;
  const state = `revision ${latest.version} of Helm's release ${releaseName} is ${latest.info.status}`;
  return [
    running.revision === deployed
      ? `${state}, and the objects are those of revision ${version}, so the values of that are taken`
      : `${state}; the objects are those of revision ${version}, so its values are taken and its rollout is finished`,
  ];
}

/** Says that there is nothing to take over. Someone who has left out --instance does not want a second copy. */
async function absenceNote(
  cluster: Cluster,
  releaseName: string,
  { instance: { metadata }, package: pkg }: Subject,
): Promise<string> {
  const others = await releaseNames(cluster, metadata.namespace);
  const absent = `Helm has no release ${releaseName} in namespace ${metadata.namespace}`;
  const only = others.length > 0 ? `, only ${others.join(', ')}` : '';
  if (only && releaseName === defaultInstanceName(pkg.operator))
    throw new InputError(`${absent}${only}. Name the one to take over with --instance`);
  return `${absent}${only}, so the chart is installed anew and no values are copied`;
}

/** `earlier` is undefined if no release is found, or if the Instance has values of its own. */
export async function adoptedValues(
  cluster: Cluster,
  subject: Subject,
): Promise<{ earlier?: ChartValues; notes: string[] }> {
  const { instance, before, package: pkg, parameters } = subject;
  const { namespace } = instance.metadata;
  const defaults = Object.fromEntries(pkg.parameters.map((each) => [each.name, each.default ?? null]));
  const params = { ...defaults, ...instance.spec.parameters, ...parameters };
  const scope = bareScope(pkg, { params, instance: instance.metadata });
  let earlier: ChartValues | undefined;
  const notes: string[] = [];
  for (const chart of pkg.operator.tasks.flatMap((task) => chartAppliedBy(task) ?? [])) {
    if (dependsOnUnknown(pkg, { ...chart, values: {} }, scope)) continue;
    const { releaseName } = releaseIdOf(pkg, chart, scope);
    const release = await findRelease(cluster, { releaseName, namespace }, true);
    if (!release && !before && chart.userValues !== undefined)
      notes.push(await absenceNote(cluster, releaseName, subject));
    if (!release?.running) continue;
    notes.push(...stateNotes(release));
    const values = givenValuesOf(release.running.revision);
    if (chart.userValues !== undefined && params[chart.userValues] === null) earlier ??= values;
    else if (Object.keys(values).length > 0 && !instance.spec.adopt)
      notes.push(
        `release ${releaseName} gets its values from the package and its parameters, so Helm's are not copied: ${keysNotIn(values, {})}`,
      );
  }
  return { earlier, notes: [...new Set(notes)] };
}
