// Prints a change without making it: as manifests to commit, or as a diff.
import { toYaml } from '../../../engine/entry-points/yaml.ts';
import type { Manifests, PreparedChange, Diff } from '../../../engine/index.ts';
import type { OutputOptions } from '../../options/options.ts';
import { printData, printList } from '../../output/data.ts';
import { printLines } from '../../output/line.ts';
import { previewLines } from '../../output/preview.ts';
import { print, printError } from '../../output/print.ts';
import { clusterCommand } from '../../output/suggestion.ts';

export async function printManifests(
  { objects, secret, needsServerSideApply }: Manifests,
  { output }: OutputOptions,
  notes: readonly string[] = [],
): Promise<void> {
  if (output === 'json') await printList(objects, 'json');
  else print(objects.map(toYaml).join('---\n'));
  for (const note of notes) printError(note);
  if (needsServerSideApply)
    printError('These are too large for a plain kubectl apply. Use: kubectl apply --server-side');
  if (!secret) return;
  const namespace = objects[0]?.metadata.namespace;
  const literals = secret.keys.map((key) => `--from-literal=${key}=...`);
  const words = [
    ...(namespace ? ['-n', namespace] : []),
    'create',
    'secret',
    'generic',
    secret.name,
    ...literals,
  ];
  printError(
    'Secret values are left out. The Instance reads them from a Secret that you must create:\n' +
      `  ${clusterCommand('kubectl', ...words)}`,
  );
}

export async function showPreview(
  change: PreparedChange,
  { output, drift }: OutputOptions & { drift?: boolean },
): Promise<Diff> {
  const diff = await change.diff({ drift });
  for (const note of change.notes) printError(note);
  if (output) await printData(diff, output);
  else printLines(previewLines(diff, change.namespace));
  return diff;
}
