// Takes an Instance and its runs away, and brings them back as a backup tool does: with no UID, status or owner.
import type { Network } from '../network.ts';

function asRestored({ apiVersion, kind, metadata: { name, labels, annotations, finalizers }, spec }) {
  return { apiVersion, kind, metadata: { name, labels, annotations, finalizers }, spec };
}

/** `whenGone` resolves once the Instance has gone. Its objects stay, and lose their owner references. */
export async function backUpAndRestore(
  asUser: Network['asUser'],
  { root, name }: { root: string; name: string },
  whenGone: () => Promise<void>,
) {
  const instance = await asUser((api) => api.get(`${root}/instances/${name}`));
  const list = `${root}/planruns?labelSelector=kplan.dev/instance=${name}`;
  const listRuns = async () => (await asUser((api) => api.get(list))).items;
  const runs = await listRuns();
  await asUser((api) => api.call('DELETE', `${root}/instances/${name}?propagationPolicy=Orphan`));
  await whenGone();
  // A trigger whose watch lags may have fired since the backup.
  for (const { metadata } of await listRuns())
    await asUser((api) => api.delete(`${root}/planruns/${metadata.name}`));
  await asUser((api) => api.post(`${root}/instances`, asRestored(instance)));
  for (const run of runs) await asUser((api) => api.post(`${root}/planruns`, asRestored(run)));
}
