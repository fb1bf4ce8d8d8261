// Summarises a status for a reason. It leaves out credentials, and the times that change on each write.
import type { KubeObject } from '../../api/kube-object.ts';
import { isJsonObject, type Json } from '../../util/json.ts';

const LONGEST = 240;
const LONGEST_VALUE = 60;
const SENSITIVE = /passw|token|secret|credential|key|cert|auth|dsn|uri|url|connectionString/i;
const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:/;

export function summariseStatus({ status }: KubeObject): string {
  const text = show((status ?? {}) as Json, 0);
  return text.length > LONGEST ? `${text.slice(0, LONGEST).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

function show(value: Json, depth: number): string {
  if (typeof value === 'string') return value.length > LONGEST_VALUE || value.includes('@') ? '…' : value;
  if (typeof value !== 'object' || value === null) return String(value);
  if (depth > 3) return '…';
  if (Array.isArray(value)) return `[${value.map((item) => show(item, depth + 1)).join(', ')}]`;
  if (
    typeof value.type === 'string' &&
    value.status !== undefined &&
    depth > 0 &&
    !isJsonObject(value.status)
  )
    return `${value.type}=${show(value.status, depth + 1)}`;
  const entries = Object.entries(value)
    .filter(([, inner]) => typeof inner !== 'string' || !TIME.test(inner))
    .map(([key, inner]) => `${key}: ${SENSITIVE.test(key) ? '…' : show(inner, depth + 1)}`);
  return `{${entries.join(', ')}}`;
}
