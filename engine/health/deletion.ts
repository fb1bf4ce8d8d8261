// This module says what a terminating object is waiting for.
import { groupKind, type KubeObject } from '../api/kube-object.ts';
import { conditionsOf } from './status/conditions.ts';
import { podTemplateOf } from './pods/pod-template.ts';

/** Says what delays the deletion of an object, as far as the object itself shows it. */
export function describeDeletion(object: KubeObject): string {
  const all = object.metadata.finalizers ?? [];
  // This finalizer is Kubernetes' own, and only means that the object's dependents go first.
  const finalizers = all.filter((name) => name !== 'foregroundDeletion');
  if (finalizers.length === 0 && all.length > 0 && podTemplateOf(object))
    return 'waiting for its pods to stop';
  const held = `held by finalizer${finalizers.length > 1 ? 's' : ''} ${finalizers.join(', ')}`;
  const remains = groupKind(object) === 'Namespace' ? namespaceRemains(object) : '';
  return `terminating${finalizers.length > 0 ? `, ${held}` : ''}${remains && `: ${remains}`}`;
}

function namespaceRemains(namespace: KubeObject): string {
  return conditionsOf(namespace)
    .flatMap(({ status, message }) => (status === 'True' && message ? message : []))
    .join('; ');
}
