// Refuses a package that needs stored fields which the cluster's CRDs lack. The API server would drop them in silence.
import type { Instance } from '../api/kplan-objects.ts';
import { API_VERSION } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isTransient } from '../kube/errors.ts';
import { NotYetError } from '../kube/retry.ts';
import type { Package } from '../package/package.ts';
import { rememberedBy } from '../tasks/definitions/queries.ts';
import { messageOf } from '../util/errors.ts';

/** A spec's package, and the certificates that its values call for. */
interface Needs {
  package: Package;
  certificates?: readonly unknown[];
}

function featuresOf({ package: { operator }, certificates }: Needs): string[] {
  const { triggers, schedules, roles, tasks } = operator;
  const state = tasks.flatMap((task) => Object.keys(rememberedBy(task)));
  return Object.entries({ state, triggers, schedules, roles, certificates })
    .filter(([, used]) => used?.length)
    .map(([name]) => name);
}

function holdsNewerFields({ status = {} }: Instance): boolean {
  const { target, remembered, certificates } = status;
  return Boolean(target?.triggers ?? target?.schedules ?? target?.hasRoles ?? remembered ?? certificates);
}

/** Asks with a dry run, because few users may read CRDs. Throws NotYetError, so a controller goes on after `kplan init`. */
export async function assertCurrentCrds(cluster: Cluster, instance: Instance, needs: Needs): Promise<void> {
  const features = featuresOf(needs);
  if (features.length === 0 || holdsNewerFields(instance)) return;
  const { name, namespace } = instance.metadata;
  const probe = {
    apiVersion: API_VERSION,
    kind: 'PlanRun',
    metadata: { name: 'kplan-crd-check', namespace },
    spec: { instance: name, plan: 'deploy', trigger: { name: 'check' } },
  };
  await cluster.apply(probe, { fieldManager: 'kplan', dryRun: true }).catch((error: unknown) => {
    if (messageOf(error).includes('field not declared in schema'))
      throw new NotYetError(
        `the cluster has CRDs from an older kplan, which cannot hold the package's ${features.join(', ')}. Run kplan init`,
      );
    // Any other refusal is not about the CRDs. If it matters, the real write meets it too.
    if (isTransient(error)) throw error;
  });
}
