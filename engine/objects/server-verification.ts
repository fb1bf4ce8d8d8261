import type { Cluster } from '../kube/cluster.ts';
import { ApiError, isTransient, UnservedKindError } from '../kube/errors.ts';
import type { Findings } from '../package/findings.ts';
import { bareScope, offlineScope, renderPlan, type OfflineOptions } from '../package/offline-scope.ts';
import type { Package } from '../package/package.ts';
import { sampleValues } from '../package/verify/context.ts';
import type { Path } from '../template/data.ts';
import type { Manifest } from '../template/manifests.ts';
import { SourceError } from '../template/source.ts';
import { InputError } from '../values/errors.ts';
import { canonicalJson } from '../values/json.ts';
import { nameOf, type KubeObject } from '../values/kube-object.ts';
import { mapBounded } from '../values/map-bounded.ts';
import { isJob } from './inventory.ts';
import { jobName } from './job-name.ts';
import { placed } from './stamp.ts';

const AT_ONCE = 8;

/** Sends the objects of every plan to the API server as a dry run. */
export async function verifyOnServer(
  pkg: Package,
  cluster: Cluster,
  options: OfflineOptions,
  findings: Findings,
): Promise<void> {
  const platform = { kubernetesVersion: await cluster.version() };
  const manifests = new Map<string, Manifest>();
  for (const plan of Object.keys(pkg.operator.plans)) {
    for (const manifest of manifestsOf(pkg, { ...options, plan, platform }, findings)) {
      manifests.set(canonicalJson(manifest.object), manifest);
    }
  }
  const all = [...manifests.values()];
  const namespaces = new Set(
    all.filter(({ object }) => object.kind === 'Namespace').map(({ object }) => object.metadata.name),
  );
  await mapBounded(all, AT_ONCE, async (manifest) => {
    try {
      await dryRun(manifest.object, cluster);
    } catch (error) {
      report(
        error,
        manifest,
        namespaces.has(manifest.object.metadata.namespace ?? cluster.namespace),
        findings,
      );
    }
  });
}

function manifestsOf(
  pkg: Package,
  options: OfflineOptions & { plan: string },
  findings: Findings,
): Manifest[] {
  const { params } = offlineScope(pkg, { ...options, plan: 'deploy' });
  const args = sampleValues(pkg.operator.plans[options.plan]?.parameters ?? []);
  const { plan } = options;
  try {
    const inPlan = bareScope(pkg, { ...options, params, args });
    return renderPlan(pkg, inPlan).flatMap((each) =>
      pkg.templates.renderManifests(each.template, each.scope),
    );
  } catch (error) {
    // Only deploy is sure to be meant for these values.
    if (plan === 'deploy' || !(error instanceof InputError)) throw error;
    const place = error instanceof SourceError ? error.place : { source: { text: '' }, offset: 0 };
    findings.warn(
      'server',
      place,
      `plan ${plan} was not sent to the server: ${error instanceof SourceError ? error.problem : error.message}`,
    );
    return [];
  }
}

async function dryRun(object: KubeObject, cluster: Cluster): Promise<void> {
  const copy = await placed(object, cluster, cluster.namespace);
  // As in a run, a Job gets a name of its own.
  if (isJob(copy)) copy.metadata.name = jobName(copy, 'verify');
  await cluster.apply(copy, { fieldManager: 'kplan-verify', force: true, dryRun: true });
}

function report(
  error: unknown,
  { object, place }: Manifest,
  makesItsNamespace: boolean,
  findings: Findings,
): void {
  if (error instanceof UnservedKindError)
    return findings.warn('server', place(['kind']), `not checked: ${error.message}`);
  if (!(error instanceof ApiError) || error.status === 401 || isTransient(error)) throw error;
  const text = error.serverMessage;
  const doubtful =
    (error.status === 404 && makesItsNamespace) || /<unknown |<secret |illegal base64/.test(text);
  const field = error.causes[0]?.field ?? /: \.([\w.]+)/.exec(text)?.[1] ?? '';
  findings.report(doubtful ? 'warning' : 'error', 'server', {
    place: place(pathOf(field)),
    problem: `the server refuses ${nameOf(object)}: ${text}`,
  });
}

/** `spec.ports[0].name` */
function pathOf(field: string): Path {
  return field.split(/[.[\]]+/).filter(Boolean);
}
