// Tells whether a pod's containers run the images of its spec. After a change, the old ones stay ready for a while.
import { writeTimesOf } from '../../api/write-times.ts';
import type { ContainerStatus, Pod } from '../built-in-kinds.ts';
import { wasChanged } from '../status/freshness.ts';
import { containersOf } from '../pods/pod-trouble.ts';

/** Such as `container app has image app:1, not app:2`; undefined if every container has its image. */
export function outdatedContainer(pod: Pod): string | undefined {
  if (!wasChanged(pod)) return undefined;
  // Other init containers have run already, and do not run again for a new image.
  const sidecars = (pod.spec?.initContainers ?? []).filter(({ restartPolicy }) => restartPolicy === 'Always');
  for (const { name, image } of [...(pod.spec?.containers ?? []), ...sidecars]) {
    const status = containersOf(pod).find((each) => each.name === name);
    if (!image || !status?.image || isSameImage(image, status) || startedSinceChange(status, pod)) continue;
    return `container ${name} has image ${status.image}, not ${image}`;
  }
  return undefined;
}

function isSameImage(wanted: string, { image = '', imageID = '' }: ContainerStatus): boolean {
  const digest = wanted.split('@')[1];
  if (digest) return [image, imageID].some((name) => name.endsWith(digest));
  // The runtime adds the default registry and tag.
  const name = /:[^/]*$/.test(wanted) ? wanted : `${wanted}:latest`;
  const short = name.replace(/^(?:index\.)?docker\.io\/(?:library\/)?/, '');
  if (image === name || image === short) return true;
  const registry = image.endsWith(`/${short}`) ? image.slice(0, -short.length) : '';
  return /^[^/]*[.:][^/]*\/(?:library\/)?$|^localhost\/$/.test(registry);
}

/** A runtime may report another name of the same image, so a container that is newer than the spec is believed. */
function startedSinceChange({ state, restartCount = 0 }: ContainerStatus, pod: Pod): boolean {
  const started = Date.parse((state?.running ?? state?.terminated)?.startedAt ?? '');
  const changed = writeTimesOf(pod).spec;
  if (Number.isNaN(started)) return true;
  if (changed === 0) return false;
  // Within one second, only a restart tells which came first.
  return started > changed || (started === changed && restartCount > 0);
}
