// Names the Job of one execution of a task.
import { derivedName } from '../api/derived-name.ts';
import type { KubeObject } from '../api/kube-object.ts';
import { isJsonObject } from '../util/json.ts';

/** Each execution gets its own name, and the same execution always gets the same name. */
export function jobName({ metadata, spec }: KubeObject, execution: string): string {
  // The pods of an Indexed Job have its name and their index as a host name.
  const isIndexed = isJsonObject(spec) && spec.completionMode === 'Indexed';
  return derivedName(metadata.name, [execution], isIndexed ? 56 : undefined);
}
