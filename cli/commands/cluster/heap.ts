// Keeps the controller's heap close to what it needs. V8's defaults trade much memory for a little CPU time.
import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

/** Left alone, the young generation grows to 32 MiB or more under load. */
const YOUNG_BYTES = 4 * 1024 * 1024;

export function keepHeapSmall(): void {
  // By default the old generation grows to several times what is live before it is collected.
  setFlagsFromString('--heap-growing-percent=20');
  // The optimising compiler needs memory too, so it gets only the code that stays hot. Later versions lack this flag.
  if (process.version.startsWith('v20.')) setFlagsFromString('--interrupt-budget=2000000');
  // V8 reads --max-semi-space-size only as it starts. It reads the growth factor each time, and also shrinks the space.
  let factor = 2;
  new PerformanceObserver(() => {
    const young = getHeapSpaceStatistics().find((space) => space.space_name === 'new_space');
    const wanted = (young?.space_size ?? 0) >= YOUNG_BYTES ? 1 : 2;
    if (wanted !== factor) setFlagsFromString(`--semi-space-growth-factor=${wanted}`);
    factor = wanted;
  }).observe({ type: 'gc' });
}
