// Takes back the fields that an Instance has applied to another controller's object, such as a label on a pod.
import type { KubeObject } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { valueAt } from '../../template/data.ts';
import { isJsonObject } from '../../util/json.ts';
import type { Owner } from '../owner.ts';

/** False for an object that the Instance made and a controller adopted later: withdrawing would empty it. */
export function hasFieldsToWithdraw({ metadata }: KubeObject, { fieldManager }: Owner): boolean {
  const fields = metadata.managedFields
    ?.filter(isJsonObject)
    .find(({ manager, operation }) => manager === fieldManager && operation === 'Apply')?.fieldsV1;
  if (!isJsonObject(fields) || metadata.deletionTimestamp) return false;
  const isMarked = valueAt(fields, ['f:metadata', 'f:labels', `f:${Label.managedBy}`]) !== undefined;
  return !isMarked || Object.keys(fields).every((field) => field === 'f:metadata');
}

/** The apply carries the UID, so that it cannot create the object again if that has just been deleted. */
export async function withdrawFields(cluster: Cluster, live: KubeObject, owner: Owner): Promise<void> {
  const { apiVersion, kind, metadata } = live;
  const { name, namespace, uid } = metadata;
  await cluster.apply(
    { apiVersion, kind, metadata: { name, namespace, uid } },
    { fieldManager: owner.fieldManager },
  );
}
