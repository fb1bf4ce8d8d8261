// Checks the health of the objects in some files, with no cluster.
import type { KubeObject } from '../../api/kube-object.ts';
import { readTextFile } from '../../package/text-file.ts';
import { InputError } from '../../util/errors.ts';
import { objectsInText } from './objects-in-text.ts';
import { type Judged, judgeOffline } from './offline.ts';

/** Names a package whose health rules apply too, and the values for those rules. */
export interface RuleSource {
  package: string;
  given: { assignments: string[]; files: string[] };
  namespace?: string;
}

async function readObjects(files: string[]): Promise<KubeObject[]> {
  const found: KubeObject[][] = [];
  for (const file of files) {
    const source = file === '-' ? 'standard input' : file;
    found.push(objectsInText(await readTextFile(file), source));
  }
  const objects = found.flat();
  // A pipe from a command that failed is empty, and that must not count as healthy.
  if (objects.length === 0) throw new InputError('there is no object in the input');
  return objects;
}

export async function checkHealth(files: string[], source?: RuleSource): Promise<Judged[]> {
  const rules =
    source &&
    (await (await import('./offline-rules.ts')).offlineRules(source.package, source.given, source.namespace));
  return judgeOffline(await readObjects(files), rules);
}
