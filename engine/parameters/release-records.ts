// Stores how far each chart's release has got. It is in a Secret, so that it outlasts runs and a restore from a backup.
import { shortHash } from '../api/derived-name.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Owner } from '../objects/owner.ts';
import { chartTemplate, type ReleaseId } from '../package/chart-tasks/releases.ts';
import { afterRemoval, type ReleaseRecord, type ReleaseRecords } from '../tasks/helm/record.ts';
import { editNewSecret, editSecret, readSecret } from './own-secrets.ts';

type Stored = ReleaseRecord & { template: string };

function keyOf(release: ReleaseId): string {
  return shortHash([chartTemplate(release)], 16);
}

export function releaseRecords(cluster: Cluster, owner: Owner): ReleaseRecords {
  let isNew = false;
  return {
    async read(release) {
      const { data } = await readSecret(cluster, owner, 'releases');
      isNew = Object.keys(data).length === 0;
      const text = data[keyOf(release)];
      return text === undefined ? undefined : (JSON.parse(text) as Stored);
    },
    async write(release, record) {
      const text = JSON.stringify({ ...record, template: chartTemplate(release) } satisfies Stored);
      const edit = isNew ? editNewSecret : editSecret;
      await edit(cluster, owner, 'releases', ({ data }) => void (data[keyOf(release)] = text));
      isNew = false;
    },
  };
}

/** Forgets the releases whose objects were pruned, so that a step that comes back installs its chart anew. */
export async function forgetReleases(
  cluster: Cluster,
  owner: Owner,
  isWanted: (template: string) => boolean,
): Promise<void> {
  await editSecret(cluster, owner, 'releases', ({ data }) => {
    for (const [key, text] of Object.entries(data)) {
      const { template, ...record } = JSON.parse(text) as Stored;
      if (!isWanted(template)) data[key] = JSON.stringify({ ...afterRemoval(record), template });
    }
  });
}
