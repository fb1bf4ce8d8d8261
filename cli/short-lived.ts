// Tunes V8 for a process that will end soon.
import { setFlagsFromString } from 'node:v8';

/**
 * Makes V8 optimise only the code that stays hot. Otherwise Node 20 spends a quarter of a large install's CPU
 * time optimising code just before the process ends. Other versions of Node have other flags.
 * Call it late: once a flag has changed, V8 refuses the code cache of Node's own modules.
 */
export function tuneForShortLife(): void {
  if (process.version.startsWith('v20.')) setFlagsFromString('--interrupt-budget=2000000');
}
