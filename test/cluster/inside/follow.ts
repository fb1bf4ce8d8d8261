import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ObjectMeta } from '../../../engine/api/kube-object.ts';
import { type Api, RefusedError } from '../api.ts';

/**
 * Keeps a collection in a map, by UID, and calls `react` for each object that appears or changes.
 * A reaction that fails is tried again with the object as it is by then.
 */
export function follow<T extends { metadata: ObjectMeta }>(
  api: Api,
  path: string,
  react?: (object: T) => unknown,
) {
  const objects = new Map<string, T>();

  async function attempt(uid: string) {
    const object = objects.get(uid);
    try {
      if (object) await react?.(object);
    } catch (error) {
      if (!(error instanceof RefusedError && [404, 409].includes(error.status))) console.error(error);
      setTimeout(() => void attempt(uid), 1000);
    }
  }

  function see(object: T) {
    objects.set(object.metadata.uid!, object);
    void attempt(object.metadata.uid!);
  }

  async function listAndWatch() {
    const { items, metadata } = await api.get(path);
    objects.clear();
    items.forEach(see);
    const input = await api.open('GET', `${path}?watch=true&resourceVersion=${metadata.resourceVersion}`);
    for await (const line of createInterface({ input })) {
      const { type, object } = JSON.parse(line);
      if (type === 'DELETED') objects.delete(object.metadata.uid);
      else if (type !== 'ERROR') see(object);
    }
  }

  void (async () => {
    for (;;) await listAndWatch().catch(() => sleep(500));
  })();
  return objects;
}
