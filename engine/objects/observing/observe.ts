// Reads the current state of the objects that a run wrote, and words the reasons for waiting on them.
import { type KubeObject, nameOf } from '../../api/kube-object.ts';
import type { Verdict } from '../../health/verdict.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { View } from '../../kube/view.ts';
import type { Written } from '../still-live/applied-objects.ts';

function isAtLeast(object: KubeObject | undefined, written: Written): object is KubeObject {
  return object?.metadata.uid === written.uid && (object.metadata.generation ?? 0) >= written.generation;
}

/**
 * Returns the object that the run wrote, or undefined if it is gone or was replaced. A watch cache may lag
 * behind the write, so the server is asked before the object is reported as gone.
 */
export async function currentOf(
  written: Written,
  seen: KubeObject | undefined,
  cluster: Cluster,
): Promise<KubeObject | undefined> {
  if (isAtLeast(seen, written)) return seen;
  const live = await cluster.get(written.ref);
  return live?.metadata.uid === written.uid ? live : undefined;
}

export const GONE: Verdict = { state: 'failed', reason: 'was deleted or replaced after this run applied it' };

const WORTH_A_LIST = 4;

/** Reads many objects of one kind with one list, and a few one by one. */
export async function readByKind<T extends Pick<Written, 'ref'>>(
  wanted: T[],
  view: View,
  labelSelector: string,
): Promise<Map<T, KubeObject | undefined>> {
  const kinds = new Map<string, T[]>();
  for (const each of wanted) {
    const key = JSON.stringify([each.ref.apiVersion, each.ref.kind, each.ref.namespace]);
    const group = kinds.get(key) ?? [];
    kinds.set(key, group);
    group.push(each);
  }
  const found = new Map<T, KubeObject | undefined>();
  const read = async (group: T[]): Promise<void> => {
    const [first] = group;
    if (!first || group.length < WORTH_A_LIST) {
      await Promise.all(group.map(async (each) => found.set(each, await view.get(each.ref, labelSelector))));
      return;
    }
    const { apiVersion, kind, namespace } = first.ref;
    const objects = await view.list({ apiVersion, kind, namespace, labelSelector });
    const byName = new Map(objects.map((object) => [object.metadata.name, object]));
    for (const each of group) found.set(each, byName.get(each.ref.name));
  };
  await Promise.all([...kinds.values()].map(read));
  return found;
}

/** Joins the reasons of several objects into one line: the first in full, and the rest as a count. */
export function summarise(reasons: string[]): string | undefined {
  const [first, ...more] = reasons;
  return first === undefined || more.length === 0 ? first : `${first} (and ${more.length} more)`;
}

export function reasonAbout(object: Parameters<typeof nameOf>[0], verdict: Verdict): string {
  return `${nameOf(object)}: ${verdict.reason}`;
}
