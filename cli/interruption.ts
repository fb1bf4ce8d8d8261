// Turns Ctrl-C, other signals and --timeout into one AbortSignal.
import { formatDuration, LONGEST_TIMER } from '../engine/util/duration.ts';
import { messageOf } from '../engine/util/errors.ts';
import { Exit } from './exit.ts';

// Some launchers pass on the Ctrl-C that the terminal has already sent us.
const DUPLICATE_SIGNAL_WINDOW = 500;

/** Aborts on Ctrl-C, SIGTERM, a closed terminal or the timeout. A second signal exits without cleaning up. */
export function interruption(timeout?: number): AbortSignal {
  const controller = new AbortController();
  let first: number | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => {
      first ??= Date.now();
      if (Date.now() - first > DUPLICATE_SIGNAL_WINDOW) process.exit(Exit.unfinished);
      controller.abort(new Error(`on ${name}`));
    });
  }
  if (timeout !== undefined) {
    const reason = new Error(`after ${formatDuration(timeout)}`);
    setTimeout(() => controller.abort(reason), Math.min(timeout, LONGEST_TIMER)).unref();
  }
  return controller.signal;
}

export function stoppedWaiting(signal: AbortSignal): string {
  return signal.aborted ? `Stopped waiting ${messageOf(signal.reason)}.` : 'Stopped waiting.';
}
