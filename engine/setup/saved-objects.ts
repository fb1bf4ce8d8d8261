// Saves kplan's objects in Secrets when kplan is removed from a cluster, and restores them at the next `init`.
import { shortHash } from '../api/derived-name.ts';
import type { Instance, OperatorVersion, PlanRun } from '../api/kplan-objects.ts';
import { type KubeObject, nameOf } from '../api/kube-object.ts';
import { API_VERSION, Label } from '../api/labels.ts';
import { hasStarted } from '../instance/run-queue.ts';
import { missingMark } from '../records/restored-runs.ts';
import { savedStateAnnotation } from '../instance/saved-state.ts';
import { lifecycleRunOf } from '../instance/lifecycle.ts';
import { isStoredByKplan } from '../records/unused-versions.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict } from '../kube/errors.ts';
import { deleteObjects } from '../objects/removing/remove.ts';
import { fromSecretParts, toSecretParts } from '../objects/secrets/secret-parts.ts';
import { messageOf } from '../util/errors.ts';

/** A KplanObject is an object of one of kplan's three kinds. */
export type KplanObject = Instance | OperatorVersion | PlanRun;

/** This is one saved object. Its field manager shows whether kplan or a user stored an OperatorVersion. */
interface Saved {
  object: KubeObject;
  manager: string;
}

const LARGEST_OBJECT = 8 * 1024 * 1024;
// An Instance comes last, so that it finds all that it needs.
const KINDS = ['OperatorVersion', 'PlanRun', 'Instance'];

/** Returns the annotations from which the status is restored, as it is after a backup. */
function statusAnnotations(object: KplanObject): Record<string, string> | undefined {
  if (object.kind === 'Instance')
    return object.status?.target && savedStateAnnotation(object, lifecycleRunOf(object));
  return object.kind === 'PlanRun' && hasStarted(object) ? missingMark(object) : undefined;
}

export async function saveObject(cluster: Cluster, object: KplanObject): Promise<void> {
  const { apiVersion, kind, spec } = object;
  const { name, namespace, labels, annotations } = object.metadata;
  const metadata = { name, namespace, labels, annotations: { ...annotations, ...statusAnnotations(object) } };
  const saved: Saved = {
    object: { apiVersion, kind, metadata, spec },
    manager: isStoredByKplan(object) ? 'kplan' : 'kplan-init',
  };
  const id = shortHash([kind, name], 16);
  const parts = toSecretParts(saved, {
    name: `kplan-saved-${id}`,
    namespace,
    labels: { [Label.managedBy]: 'kplan', [Label.savedObjects]: id },
  });
  for (const part of parts) await cluster.apply(part, { fieldManager: 'kplan', force: true });
}

/** Anyone who may write Secrets could have written these, so they may hold only a kplan object of their namespace. */
function savedIn(parts: KubeObject[]): Saved | undefined {
  const { object, manager } = (fromSecretParts(parts, LARGEST_OBJECT) ?? {}) as Partial<Saved>;
  const isValid =
    object?.apiVersion === API_VERSION &&
    KINDS.includes(object.kind) &&
    object.metadata?.namespace === parts[0]?.metadata.namespace;
  return isValid && typeof manager === 'string' ? { object, manager } : undefined;
}

/** Creates the saved objects again. One that exists by now is left as it is. */
export async function restoreSaved(
  cluster: Cluster,
  say: (line: string) => void,
  warn: (line: string) => void,
): Promise<void> {
  const groups = new Map<string, KubeObject[]>();
  for (const secret of await cluster.list({
    apiVersion: 'v1',
    kind: 'Secret',
    labelSelector: Label.savedObjects,
  })) {
    const key = `${secret.metadata.namespace}/${secret.metadata.labels?.[Label.savedObjects]}`;
    groups.set(key, [...(groups.get(key) ?? []), secret]);
  }
  const found = [...groups.values()].map((parts) => ({ parts, saved: savedIn(parts) }));
  const rank = ({ saved }: (typeof found)[number]): number => KINDS.indexOf(saved?.object.kind ?? '');
  for (const { parts, saved } of found.toSorted((a, b) => rank(a) - rank(b))) {
    const where = `in namespace ${parts[0]?.metadata.namespace}`;
    if (!saved) {
      warn(`${parts.map(nameOf).join(', ')} ${where} holds no object that can be restored`);
      continue;
    }
    const { object, manager } = saved;
    try {
      // With this resourceVersion, an apply only ever creates.
      await cluster.apply(
        { ...object, metadata: { ...object.metadata, resourceVersion: '1' } },
        { fieldManager: manager },
      );
      say(`${nameOf(object)} ${where} restored`);
    } catch (error) {
      if (!isConflict(error)) {
        warn(`${nameOf(object)} ${where} was not restored: ${messageOf(error)}`);
        continue;
      }
    }
    await deleteObjects(cluster, parts, { forGood: true });
  }
}
