// Works out the change that a task would make to a child Instance, so that the child's charts can be checked too.
import { instanceRef } from '../../api/instance-name.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import { API_VERSION } from '../../api/labels.ts';
import { withOwed } from '../../instance/owed-plans.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import { NotYetError } from '../../kube/retry.ts';
import { owns } from '../../objects/owner.ts';
import { childName, childParameters } from '../../package/children.ts';
import type { Package } from '../../package/package.ts';
import type { PredictedTask } from '../../package/prediction/tasks.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';
import { splitSecrets } from '../../parameters/given-secrets.ts';
import { DEFAULT_CLUSTER_DOMAIN, platformFor } from '../../parameters/platform.ts';
import { resolveSpec } from '../../reconcile/spec/resolve-spec.ts';
import { operatorVersionName } from '../../records/operator-versions.ts';
import type { TaskChild } from '../../tasks/definitions/definition.ts';
import { templateTexts } from '../../tasks/definitions/spec-texts.ts';
import { isUnknownName, type Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';

/** This is an Instance with its new spec. */
interface Subject {
  package: Package;
  instance: Instance;
}

/** This is a child with its new spec, its values and the plans that it would run. */
export interface ChildChange extends Subject {
  scope: Scope;
  plans: string[];
}

/** Whether the task's spec reads something that only the run knows, such as an output. */
export function dependsOnRun({ task, scope }: PredictedTask, { templates }: Package): boolean {
  return templateTexts(task)
    .flatMap(({ text }) => templates.surveyText(text).references)
    .some(({ root, path }) => isUnknownName(scope, root, path[0]));
}

async function resolveChild(
  cluster: Cluster,
  { package: pkg, instance: { metadata, spec } }: Subject,
  written: TaskChild,
  scope: Scope,
): Promise<ChildChange | undefined> {
  const { namespace } = metadata;
  const child = pkg.children.get(written.package);
  const name = childName(written, { package: pkg, scope });
  const live = await cluster.get<Instance>(instanceRef({ namespace, name }));
  if (!child || (live && !owns(metadata, live))) return undefined;
  const { plain, secrets } = splitSecrets(
    childParameters(written, child, { package: pkg, scope }),
    child.parameters,
  );
  const instance: Instance = {
    ...(live ?? { apiVersion: API_VERSION, kind: 'Instance', metadata: { name, namespace } }),
    spec: {
      ...live?.spec,
      operatorVersion: operatorVersionName(child),
      parameters: plain,
      adopt: spec.adopt,
    },
  };
  const clusterDomain = scope.platform.clusterDomain || DEFAULT_CLUSTER_DOMAIN;
  const platform = await platformFor(child, { cluster, clusterDomain }, namespace);
  const frozen = new FrozenValues(cluster, instance.metadata);
  const resolved = await resolveSpec({ instance, package: child, cluster, frozen, platform, secrets });
  const plans = withOwed(child, instance.status ?? {}, resolved.plans);
  return { package: child, instance, scope: resolved.scope, plans };
}

/** Returns undefined if only the run can tell, as when a value is in a Secret that an earlier step makes. */
export async function predictChild(
  cluster: Cluster,
  parent: Subject,
  written: TaskChild,
  predicted: PredictedTask,
): Promise<ChildChange | undefined> {
  if (!predicted.certain || dependsOnRun(predicted, parent.package)) return undefined;
  try {
    return await resolveChild(cluster, parent, written, predicted.scope);
  } catch (error) {
    if (error instanceof InputError || error instanceof NotYetError || isForbidden(error)) return undefined;
    throw error;
  }
}
