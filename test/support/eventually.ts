import { setTimeout as sleep } from 'node:timers/promises';

/** Calls `check` until it stops throwing and returns its value. At the deadline its last error is thrown. */
export async function eventually<T>(check: () => T | Promise<T>, { timeout = 120_000 } = {}) {
  const deadline = performance.now() + timeout;
  for (let pause = 50; ; pause = Math.min(pause * 1.5, 500)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(pause);
  }
}
