// Reads the objects that `kplan health` is given: YAML documents, JSON, JSON lines, and lists in any of them.
import type { KubeObject } from '../../api/kube-object.ts';
import { parseYamlDocuments } from '../../template/yaml/read.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';

/** Returns the objects in the order of the text. `source` names the text in errors. */
export function objectsInText(text: string, source: string): KubeObject[] {
  const values = (jsonValuesIn(text, source) ?? parseYamlDocuments(text, source)).flatMap(itemsOf);
  return values.map((value, index) => asObject(value, `${source}: object ${index + 1}`));
}

/** Parses a sequence of JSON values, as `jq` prints them. Returns undefined if the text is not JSON. */
function jsonValuesIn(text: string, source: string): Json[] | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  const values: Json[] = [];
  let [depth, start, quoted] = [0, 0, false];
  const take = (end: number): boolean => {
    try {
      values.push(JSON.parse(text.slice(start, end)) as Json);
      start = end;
      return true;
    } catch (error) {
      // YAML's flow style and its `---` between JSON documents begin in the same way.
      if (values.length === 0 || /^\s*(?:---|#)/.test(text.slice(start))) return false;
      const line = text.slice(0, start + text.slice(start).search(/\S/)).split('\n').length;
      throw new InputError(`${source}:${line}: this is not JSON: ${messageOf(error)}`);
    }
  };
  for (let at = 0; at < text.length; at += 1) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += Number(character === '\\');
    else if (character === '{' || character === '[') depth += 1;
    else if ((character === '}' || character === ']') && --depth === 0 && !take(at + 1)) return undefined;
  }
  return text.slice(start).trim() === '' || take(text.length) ? values : undefined;
}

function itemsOf(value: Json): Json[] {
  if (Array.isArray(value)) return value.flatMap(itemsOf);
  if (!isJsonObject(value)) return [value];
  const { apiVersion, kind, items } = value;
  if (typeof kind !== 'string' || !kind.endsWith('List') || !Array.isArray(items)) return [value];
  // The API server leaves the kind out of the items of a PodList.
  const implied: JsonObject =
    kind === 'List' || !apiVersion ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) };
  return items.flatMap((item) => itemsOf(isJsonObject(item) ? { ...implied, ...item } : item));
}

function asObject(value: Json, place: string): KubeObject {
  if (!isJsonObject(value)) throw new InputError(`${place} is not a Kubernetes object: it is not a map`);
  for (const field of ['apiVersion', 'kind']) {
    if (typeof value[field] !== 'string' || value[field] === '')
      throw new InputError(`${place} is not a Kubernetes object: it has no ${field}`);
  }
  const metadata = value.metadata ?? {};
  if (!isJsonObject(metadata)) throw new InputError(`${place}: its metadata is not a map`);
  const name = typeof metadata.name === 'string' ? metadata.name : '';
  return { ...value, metadata: { ...metadata, name } } as unknown as KubeObject;
}
