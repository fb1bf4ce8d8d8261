// This module turns what a chart yields into the objects of an Instance.
import { keyOf, type KubeObject, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { Annotation } from '../../api/labels.ts';
import type { ChartObject, Hook, HookEvent, Rendering } from '../../helm/rendering.ts';
import type { Yielded } from '../../objects/inventory.ts';
import { isMarkedToKeep } from '../../objects/owner.ts';
import { chartTemplate } from '../../package/chart-tasks/releases.ts';
import { withName } from '../../renderings/names.ts';
import type { Release } from './release.ts';

export function withAnnotations(object: KubeObject, added: Record<string, string>): KubeObject {
  const annotations = { ...object.metadata.annotations, ...added };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** kplan's own annotation is added to Helm's, because admission policies and watches look only for that. */
export function withKeepMark(object: KubeObject): KubeObject {
  return isMarkedToKeep(object) ? withAnnotations(object, { [Annotation.keep]: 'true' }) : object;
}

/** Returns the release's objects, without its hooks and the CRDs of crds/. */
export function objectsOfRelease({ id, rendering }: Pick<Release, 'id' | 'rendering'>): Yielded[] {
  const template = chartTemplate(id);
  return rendering.objects.map(({ object }) => ({ template, object: withKeepMark(object) }));
}

/** Returns the hooks of one event, in order. */
export function hooksOf({ hooks, revision }: Rendering, event: HookEvent | undefined): Hook[] {
  return hooks
    .filter(({ events }) => event !== undefined && events.includes(event))
    .map((hook, index) => withName(hook, [revision, event ?? '', index]));
}

/**
 * Returns the hooks that the release is to run for an event. Once the pre-install hooks have passed, objects may hold
 * data. So an install that goes on with other values repeats only those that an upgrade would run too.
 */
export function hooksToRun({ rendering, record }: Release, event: HookEvent | undefined): Hook[] {
  const isRepeat = event === 'pre-install' && record.isPrepared;
  return hooksOf(rendering, event).filter(({ events }) => !isRepeat || events.includes('pre-upgrade'));
}

/** Returns a test for these objects. It needs no discovery, so it also works for kinds that are not served yet. */
export function isAmong(objects: Pick<ChartObject, 'object'>[], home: string): (ref: ObjectRef) => boolean {
  const keys = new Set(
    objects
      .map(({ object }) => refOf(object))
      .flatMap((ref) => [ref.namespace || home, undefined].map((namespace) => keyOf({ ...ref, namespace }))),
  );
  return (ref) => keys.has(keyOf(ref));
}
