import { groupKind, type KubeObject } from '../api/kube-object.ts';
import { conditionsOf } from './conditions.ts';

/** What holds the deletion of a terminating object, as far as the object itself tells. */
export function describeDeletion(object: KubeObject): string {
  const finalizers = object.metadata.finalizers ?? [];
  const held = `held by finalizer${finalizers.length > 1 ? 's' : ''} ${finalizers.join(', ')}`;
  const remains = groupKind(object) === 'Namespace' ? namespaceRemains(object) : '';
  return `terminating${finalizers.length > 0 ? `, ${held}` : ''}${remains && `: ${remains}`}`;
}

function namespaceRemains(namespace: KubeObject): string {
  return conditionsOf(namespace)
    .flatMap(({ status, message }) => (status === 'True' && message ? message : []))
    .join('; ');
}
