import { setFlagsFromString } from 'node:v8';

/**
 * Node 20 spends a quarter of an install's CPU time optimising code that is about to end, and shares tiny
 * collections among threads. With this, only what stays hot is optimised. Other versions have other flags.
 * Call it late: V8 refuses the stored code of Node's own modules once a flag has changed.
 */
export function tuneForShortLife(): void {
  if (!process.version.startsWith('v20.')) return;
  setFlagsFromString('--interrupt-budget=2000000');
  setFlagsFromString('--no-parallel-scavenge');
}
