// Tells whether some Instance still uses an OperatorVersion. When a fleet is upgraded, each Instance asks this, and a
// list of all Instances for each of them would cost the square of their number. So one user is remembered and read.
import { LRUCache } from 'lru-cache';
import { shortHash } from '../api/derived-name.ts';
import { instanceRef } from '../api/instance-name.ts';
import type { Instance } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import { compareText } from '../util/compare.ts';
import { readInstances } from './instances.ts';
import { versionsInUse } from './versions-in-use.ts';

/** For each version, this is the search for an Instance that uses it. Its result is only a hint, and is checked. */
const searches = new LRUCache<string, Promise<string | undefined>>({ max: 1000 });

/** The choice goes by a hash, so that about half of the users go before the next search, whatever their order. */
async function findUser(cluster: Cluster, namespace: string, version: string): Promise<string | undefined> {
  const instances = await readInstances(cluster, { namespace });
  const users = instances.filter((instance) => versionsInUse(instance).includes(version));
  const hashed = users.map(({ metadata: { name } }) => ({ name, hash: shortHash([name]) }));
  return hashed.sort((a, b) => compareText(a.hash, b.hash))[0]?.name;
}

async function isStillUsed(cluster: Cluster, namespace: string, version: string): Promise<boolean> {
  const key = `${cluster.server}/${namespace}/${version}`;
  for (;;) {
    const search = searches.get(key) ?? findUser(cluster, namespace, version);
    searches.set(key, search);
    // A search may have begun under another account or signal, so its failure only means that there is no hint.
    const name = await search.catch(() => undefined);
    const user = name && (await cluster.get<Instance>(instanceRef({ namespace, name })));
    if (user && versionsInUse(user).includes(version)) return true;
    if (searches.get(key) === search) searches.delete(key);
    if (!name) return false;
  }
}

/** True is certain. After false, the caller must list the Instances before it deletes anything. */
export async function areStillUsed(
  cluster: Cluster,
  namespace: string,
  versions: string[],
): Promise<boolean> {
  for (const version of versions) if (!(await isStillUsed(cluster, namespace, version))) return false;
  return true;
}
