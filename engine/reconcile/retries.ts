// Decides what to do after a reconcile that did not finish: wait for the lock, try again later, or give up.
// It only decides. A command then sleeps, and the controller sets a timer, so that it holds no queue slot meanwhile.
import type { Lock } from '../api/kplan-objects.ts';
import { isTransient } from '../kube/errors.ts';
import { NotYetError } from '../kube/retry.ts';
import { backOff } from '../util/abort.ts';
import type { ReconcileResult } from './reconcile.ts';

/** What `reconcile` returned, or the error that it threw. */
export type Attempt = ReconcileResult | { state: 'failed'; error: unknown };

/** What the caller does next. */
export type NextStep =
  /** Try again when the lock is released or its Lease expires. */
  | { action: 'awaitLock'; lock: Lock }
  /** Try again after `delay` milliseconds. */
  | { action: 'retry'; delay: number }
  /** Nothing more will be done, but there is no error. */
  | { action: 'stop' }
  | { action: 'throw'; error: unknown };

interface Rule {
  /** The milliseconds to wait after this many attempts in a row have not succeeded. */
  delay(attempts: number): number;
  /** After how many milliseconds to give up. */
  limit: number;
}

/** Says how to retry each cause. Without a rule, `unexecuted` stops and the other causes throw. */
export interface RetryPolicy {
  /** The API server does not answer. */
  outage?: Rule;
  /** Something that the work needs does not exist yet. */
  blocked?: Rule;
  /** Any other error, such as a missing permission. */
  error?: Rule;
  /** The executor has done all that it may. Another one may still do the rest. */
  unexecuted?: Rule;
}

const FOREVER: Rule = { delay: (attempts) => backOff(attempts, 200, 15_000), limit: Infinity };
// Long enough for another command, which may be just about to take the lock.
const BRIEFLY: Rule = { delay: () => 5000, limit: 10_000 };

export const RetryPolicies = {
  /** Nobody waits for the controller, and someone may fix any error at any time. */
  controller: { outage: FOREVER, blocked: FOREVER, error: FOREVER },
  /** A user waits for a command, and should soon hear what is wrong. */
  command: {
    outage: { delay: (attempts) => backOff(attempts, 100, 3000), limit: 120_000 },
    blocked: BRIEFLY,
    unexecuted: BRIEFLY,
  },
  /** The parent's task shows a child's error and retries it, until the step's deadline. */
  child: {},
} satisfies Record<string, RetryPolicy>;

/** Counts the attempts at one Instance, and applies a policy to them. */
export class Retries {
  private attempts = 0;
  private outage?: { began: number; lastSeen: number };

  /** `progressAt` is when some executor was last known to be working on the Instance. */
  constructor(
    private readonly policy: RetryPolicy,
    private progressAt = Date.now(),
  ) {}

  /** Records that another executor is working, so the count and the time limits start again. */
  reset(now = Date.now()): void {
    this.attempts = 0;
    this.outage = undefined;
    this.progressAt = now;
  }

  after(attempt: Attempt, now = Date.now()): NextStep {
    if (attempt.state === 'busy') {
      this.reset(now);
      return { action: 'awaitLock', lock: attempt.lock };
    }
    const cause = causeOf(attempt);
    const rule = this.policy[cause];
    if (!rule) return 'error' in attempt ? { action: 'throw', error: attempt.error } : { action: 'stop' };
    if (cause !== 'outage') this.outage = undefined;
    const since = cause === 'outage' ? this.outageBegan(now, rule.limit) : this.progressAt;
    if (now - since <= rule.limit) return { action: 'retry', delay: rule.delay(++this.attempts) };
    return attempt.state === 'failed' ? { action: 'throw', error: attempt.error } : { action: 'stop' };
  }

  /** One attempt can run for hours before it fails. After so long a gap, the failure belongs to a new outage. */
  private outageBegan(now: number, limit: number): number {
    const began = this.outage && now - this.outage.lastSeen <= limit ? this.outage.began : now;
    this.outage = { began, lastSeen: now };
    return began;
  }
}

function causeOf(attempt: Attempt): keyof RetryPolicy {
  if (attempt.state === 'failed') return isTransient(attempt.error) ? 'outage' : 'error';
  if (attempt.state !== 'blocked') return 'unexecuted';
  return attempt.error instanceof NotYetError || isTransient(attempt.error) ? 'blocked' : 'error';
}
