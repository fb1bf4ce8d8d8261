import { manifestsOf } from '../../../engine/inspect/preview/manifests.ts';
import { type Preview, previewChange } from '../../../engine/inspect/preview/preview.ts';
import { fitsAnnotation } from '../../../engine/records/operator-versions.ts';
import type { Cluster } from '../../../engine/kube/cluster.ts';
import type { Change, Draft } from '../../../engine/operations/change.ts';
import { toYaml } from '../../../engine/template/yaml/write.ts';
import { Exit, ExitError } from '../../exit.ts';
import type { OutputOptions } from '../../options/options.ts';
import { printData, printList } from '../../output/data.ts';
import { printLines } from '../../output/line.ts';
import { previewLines } from '../../output/preview.ts';
import { print, printError } from '../../output/print.ts';

export async function printManifests(draft: Draft, { output }: OutputOptions): Promise<void> {
  const { objects, secret } = manifestsOf(draft);
  if (output === 'json') await printList(objects, 'json');
  else print(objects.map(toYaml).join('---\n'));
  for (const note of draft.notes) printError(note);
  if (!objects.every(fitsAnnotation))
    printError('These are too large for a plain kubectl apply. Use: kubectl apply --server-side');
  if (!secret) return;
  const { namespace } = draft.instance.metadata;
  const literals = secret.keys.map((key) => `--from-literal=${key}=...`).join(' ');
  printError(
    'Secret values are left out. The Instance reads them from a Secret that you must create:\n' +
      `  kubectl ${namespace && `-n ${namespace} `}create secret generic ${secret.name} ${literals}`,
  );
}

export async function showPreview(
  cluster: Cluster,
  change: Change,
  { output, drift }: OutputOptions & { drift?: boolean },
): Promise<Preview> {
  if (!change.resolved) {
    throw new ExitError(
      Exit.cluster,
      `a preview has to read the Instance's Secrets in ${cluster.namespace}, and you may not`,
    );
  }
  const preview = await previewChange(cluster, { ...change, resolved: change.resolved }, { drift });
  for (const note of change.notes) printError(note);
  if (output) await printData(preview, output);
  else printLines(previewLines(preview, cluster.namespace));
  return preview;
}
