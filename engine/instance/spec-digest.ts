// Hashes an Instance's spec, so that an edit of its schedules can be told from any other edit.
import { shortHash } from '../api/derived-name.ts';
import type { InstanceSpec } from '../api/kplan-objects.ts';
import { canonicalJson } from '../util/json.ts';

export function specDigest({ schedules, ...rest }: InstanceSpec): string {
  return shortHash([canonicalJson(rest)], 12);
}
