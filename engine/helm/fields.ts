// Lists the texts in an object or in values, each with its path.
import { groupKind, type KubeObject } from '../api/kube-object.ts';
import { isJsonObject } from '../util/json.ts';

/** A string or number, as text. An item of a list is known by its `name`, or else by its index. */
export interface Leaf {
  path: string[];
  text: string;
}

/** A leaf of an object. A Secret's data is decoded, and `stringData` has the path of `data`. */
export interface Field extends Leaf {
  isSecretData: boolean;
  /** Changes the object. */
  set(text: string): void;
}

type Holder = Record<string, unknown>;
type Visit = (path: string[], holder: Holder, key: string) => void;

function walk(holder: unknown, path: string[], visit: Visit): void {
  if (typeof holder !== 'object' || holder === null) return;
  const steps = new Set<string>();
  for (const [key, child] of Object.entries(holder as Holder)) {
    const name = Array.isArray(holder) && isJsonObject(child) ? child.name : undefined;
    const step = typeof name === 'string' && !steps.has(name) ? name : key;
    steps.add(step);
    if (typeof child === 'string' || typeof child === 'number') visit([...path, step], holder as Holder, key);
    else walk(child, [...path, step], visit);
  }
}

export function leavesOf(value: unknown): Leaf[] {
  const leaves: Leaf[] = [];
  walk(value, [], (path, holder, key) => leaves.push({ path, text: String(holder[key]) }));
  return leaves;
}

export function fieldsOf(object: KubeObject): Field[] {
  const fields: Field[] = [];
  const isSecret = groupKind(object) === 'Secret';
  walk(object, [], (path, holder, key) => {
    const value = holder[key];
    const isSecretData = isSecret && (path[0] === 'data' || path[0] === 'stringData');
    if (isSecretData && path[0] === 'data') {
      const bytes = Buffer.from(String(value), 'base64');
      // Bytes that are not UTF-8, as in a key store, must come back unchanged.
      const encoding = Buffer.from(bytes.toString()).equals(bytes) ? 'utf8' : 'latin1';
      const set = (text: string): void => void (holder[key] = Buffer.from(text, encoding).toString('base64'));
      fields.push({ path, text: bytes.toString(encoding), isSecretData, set });
      return;
    }
    const set = (text: string): void =>
      void (holder[key] = typeof value === 'number' && /^-?\d+$/.test(text) ? Number(text) : text);
    fields.push({ path: isSecretData ? ['data', key] : path, text: String(value), isSecretData, set });
  });
  return fields;
}

/** Returns the text that this is the base64 of, if it is. Few short or random texts pass for that. */
export function textInBase64(text: string): string | undefined {
  const bytes = Buffer.from(text, 'base64');
  const isText =
    text.length >= 16 && bytes.toString('base64') === text && /^[ -~\n\r\t]+$/.test(String(bytes));
  return isText ? String(bytes) : undefined;
}
