// This module shows what an Instance's Remember tasks have stored.
import type { Instance } from '../../engine/api/kplan-objects.ts';
import type { Line } from './line.ts';

export function stateLines({ status }: Instance): Line[] {
  const entries = Object.entries(status?.state ?? {}).map(([key, value]): Line => [
    `  ${key}: ${JSON.stringify(value)}`,
  ]);
  return entries.length > 0 ? [[], ['State:'], ...entries] : [];
}
