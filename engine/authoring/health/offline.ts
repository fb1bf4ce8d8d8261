// Judges objects that come from files. The other objects of the input are all the evidence that there is.
import { groupKind, type KubeObject, nameOf } from '../../api/kube-object.ts';
import type { Pod, StorageClass, VolumeClaim } from '../../health/built-in-kinds.ts';
import type { Evidence } from '../../health/evidence.ts';
import { judge } from '../../health/judge.ts';
import type { PackageRules } from '../../health/rules/package-rule.ts';
import type { Verdict } from '../../health/verdict.ts';
import { InputError } from '../../util/errors.ts';

/** One line of what `kplan health` prints. Scripts read these names. */
export interface Judged {
  apiVersion: string;
  kind: string;
  name: string;
  verdict: Verdict['state'] | 'unproven';
  reason: string;
}

export function judgeOffline(objects: KubeObject[], rules?: PackageRules): Judged[] {
  const evidenceFor = evidenceAmong(objects);
  return objects.map((object) => {
    const { apiVersion, kind, metadata } = object;
    try {
      const { state, unproven, reason } = judge(object, evidenceFor(object), { rules });
      return { apiVersion, kind, name: metadata.name, verdict: unproven ? 'unproven' : state, reason };
    } catch (error) {
      if (error instanceof InputError) throw new InputError(`${nameOf(object)}: ${error.message}`);
      // The rules for Kubernetes' own kinds count on the types that an API server enforces, and a file does not.
      if (!(error instanceof TypeError)) throw error;
      throw new InputError(`${nameOf(object)} is not a valid ${kind}: ${error.message}`);
    }
  });
}

function evidenceAmong(objects: KubeObject[]): (object: KubeObject) => Evidence {
  const podsByOwner = new Map<string | undefined, Pod[]>();
  const classes = new Map<string | undefined, StorageClass>();
  for (const object of objects) {
    const kind = groupKind(object);
    if (kind === 'StorageClass.storage.k8s.io') classes.set(object.metadata.name, object);
    const owners = kind === 'Pod' ? object.metadata.ownerReferences : undefined;
    const uid = Array.isArray(owners) ? owners.find((owner) => owner?.controller)?.uid : undefined;
    if (!uid) continue;
    const pods = podsByOwner.get(uid) ?? [];
    podsByOwner.set(uid, pods);
    pods.push(object as Pod);
  }
  return (object) => ({
    pods: podsByOwner.get(object.metadata.uid),
    storageClass: classes.get((object as VolumeClaim).spec?.storageClassName),
  });
}
