// Writes what the server sends. No text from the cluster may use control characters to pose as other text.
import { oneLine } from '../../../engine/util/printable.ts';

/** A shell takes a command, and a form sends a field's values back, so these must stay as they are. */
function isExact(holder: object, key: string): boolean {
  return key === 'command' || ('generated' in holder && ['value', 'default', 'choices'].includes(key));
}

export function toJson(data: object): string {
  const exactLists = new WeakSet<object>();
  return JSON.stringify(data, function (this: object, key, value: unknown) {
    if (Array.isArray(value) && isExact(this, key)) exactLists.add(value);
    if (typeof value !== 'string' || !/[^ -~]/.test(value) || isExact(this, key) || exactLists.has(this))
      return value;
    return value.split('\n').map(oneLine).join('\n');
  });
}
