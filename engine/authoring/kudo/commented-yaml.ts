// Writes a converted file as YAML, and keeps the author's comments.
import { isMap, isScalar, isSeq, parseDocument } from 'yaml';
import { toYaml } from '../../template/yaml/write.ts';

/** Puts the author's comments back above the named items of one of the file's lists. */
export function commentedYaml(
  content: object,
  list: string,
  comments: Map<string, string | undefined>,
): string {
  const document = parseDocument(toYaml(JSON.parse(JSON.stringify(content))), { schema: 'failsafe' });
  const items = document.get(list);
  for (const [at, item] of (isSeq(items) ? items.items : []).entries()) {
    const name = isMap(item) ? item.get('name', true) : undefined;
    if (!isMap(item) || !isScalar(name)) continue;
    item.spaceBefore = at > 0;
    item.commentBefore = comments.get(String(name.value));
  }
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}
