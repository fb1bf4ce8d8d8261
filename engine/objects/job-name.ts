import { derivedName } from '../api/derived-name.ts';
import type { KubeObject } from '../api/kube-object.ts';
import { isJsonObject } from '../util/json.ts';

/** The name that a rendered Job has in one execution of its task. */
export function jobName({ metadata, spec }: KubeObject, execution: string): string {
  // The pods of an Indexed Job have its name and their index as a host name.
  const isIndexed = isJsonObject(spec) && spec.completionMode === 'Indexed';
  return derivedName(metadata.name, [execution], isIndexed ? 56 : undefined);
}
