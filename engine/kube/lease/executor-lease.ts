// Acquires and renews the Lease that proves an executor is alive, and limits its writes to the time it is held.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { refOf } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { abortable, pause } from '../../util/abort.ts';
import { messageOf } from '../../util/errors.ts';
import type { Cluster } from '../cluster.ts';
import { isConflict, isNotFound, LeaseLostError, UnreachableError } from '../errors.ts';
import type { Fence } from '../http/request.ts';
import { MARGIN, SentWrites } from '../http/sent-writes.ts';
import { LEASE, type Lease } from './expiry.ts';

/** Describes the Lease to create. */
export interface LeaseOptions {
  namespace: string;
  /** The default is a new random name. If the name is taken, acquiring fails with a conflict. */
  name?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  holder?: string;
}

const RENEW_EVERY = 2000;
const RETRY_EVERY = 300;
const RENEW_TIMEOUT = 4000;
// How long a renewal is valid. After that the holder stops, and its writes have timed out on the server. Other
// executors wait for MARGIN more before they take over.
const DEFAULT_VALIDITY = 10_000;
// If the last renewal is older than this, writes wait for the next renewal.
const MAX_AGE_TO_WRITE = 5000;
// Admission webhooks may take 30 s.
const SLOW_WRITES = { timeout: 32_000, validity: 32_000 + MAX_AGE_TO_WRITE, keptFor: 600_000 };
// No renewal can be sent while a person signs in again, so the last ones before that ask for more time.
const SIGN_IN_VALIDITY = 120_000;
// A late answer may show that an object was created after its deadline. Removing it needs a few requests.
const WAIT_ON_RELEASE = 10_000;

/** A Lease that this process holds. A lost Lease cannot be regained: acquire a new one. */
export class ExecutorLease implements Fence {
  readonly name: string;
  readonly namespace: string;
  private readonly lostController = new AbortController();
  /** Aborts with a LeaseLostError, also on release. */
  readonly lost = this.lostController.signal;
  readonly writes = new SentWrites();
  private slowWritesUntil = 0;
  private readonly awaitingRenewal = new Set<() => void>();
  private watchdog?: NodeJS.Timeout;
  private lastFailure = 'this process was paused or starved';

  private constructor(
    private readonly cluster: Cluster,
    private lease: Lease,
    private renewed: Moment,
    /** How many milliseconds after the last renewal the Lease is still held. */
    private validity: number,
  ) {
    this.name = lease.metadata.name;
    this.namespace = lease.metadata.namespace ?? '';
    this.extend(renewed, validity);
    void this.keepRenewing();
  }

  static async acquire(cluster: Cluster, options: LeaseOptions): Promise<ExecutorLease> {
    const {
      namespace,
      name = `kplan-executor-${randomBytes(6).toString('hex')}`,
      labels,
      annotations,
    } = options;
    await cluster.signIn();
    const validity = minimumValidity(cluster);
    const sent = moment();
    const now = microTime(cluster.now());
    const lease = await cluster.create<Lease>({
      ...LEASE,
      metadata: { name, namespace, labels: { [Label.managedBy]: 'kplan', ...labels }, annotations },
      spec: {
        holderIdentity: options.holder ?? `${hostname()}/${process.pid}`,
        leaseDurationSeconds: durationOf(validity),
        acquireTime: now,
        renewTime: now,
      },
    });
    const held = new ExecutorLease(cluster, lease, sent, validity);
    // If that was the first answer, the Lease was stamped before we had seen the server's clock.
    if (Math.abs(cluster.now() - Date.parse(now)) > RENEW_EVERY) await held.renew();
    return held;
  }

  /** Reads the clocks and does not rely on a timer: after a pause, a write may start before any timer fires. */
  assertHeld(): void {
    if (since(this.renewed) >= this.validity) this.lose(`it was not renewed in time: ${this.lastFailure}`);
    this.lost.throwIfAborted();
  }

  timeToWrite(): number {
    this.assertHeld();
    const age = since(this.renewed);
    if (age > MAX_AGE_TO_WRITE) return 0;
    if (!this.writesAreSlow()) return DEFAULT_VALIDITY - age;
    return this.validity - age >= SLOW_WRITES.timeout ? SLOW_WRITES.timeout : 0;
  }

  async whenWritable(): Promise<void> {
    while (this.timeToWrite() <= 0) {
      await abortable(new Promise<void>((resolve) => this.awaitingRenewal.add(resolve)), [this.lost]);
    }
  }

  allowSlowWrites(): void {
    this.slowWritesUntil = performance.now() + SLOW_WRITES.keptFor;
  }

  /** Never fails. The Lease is left to expire if it cannot be deleted, or if a write may still take effect. */
  async release(): Promise<void> {
    this.lose('it was released');
    if (this.writes.size > 0) {
      const stopTimer = new AbortController();
      await Promise.race([this.writes.answered(), pause(WAIT_ON_RELEASE, [stopTimer.signal])]);
      stopTimer.abort();
      if (this.writes.size > 0) return;
    }
    await this.cluster
      .with({ signal: AbortSignal.timeout(RENEW_TIMEOUT) })
      .delete(refOf(this.lease), { uid: this.lease.metadata.uid, urgent: true })
      .catch(() => {});
  }

  private writesAreSlow(): boolean {
    return performance.now() < this.slowWritesUntil;
  }

  private nextValidity(): number {
    return Math.max(
      minimumValidity(this.cluster),
      this.writesAreSlow() ? SLOW_WRITES.validity : 0,
      this.writes.timeLeft(),
    );
  }

  private lose(why: string): void {
    clearTimeout(this.watchdog);
    const error = new LeaseLostError(`lost Lease ${this.name} in namespace ${this.namespace}: ${why}`);
    const overdue = since(this.renewed) - this.validity;
    error.inOutage = overdue >= -RETRY_EVERY && overdue < MARGIN;
    this.lostController.abort(error);
  }

  private extend(sent: Moment, validity: number): void {
    this.renewed = sent;
    this.validity = validity;
    clearTimeout(this.watchdog);
    const expire = (): void => this.lose(`it was not renewed in time: ${this.lastFailure}`);
    this.watchdog = setTimeout(expire, Math.max(validity - since(sent), 0)).unref();
  }

  private async keepRenewing(): Promise<void> {
    const signals = [this.lost, ...this.cluster.signals];
    try {
      for (let renewed = true; ; renewed = await this.renew()) {
        await pause(renewed ? RENEW_EVERY : RETRY_EVERY, signals);
      }
    } catch (error) {
      this.lose(messageOf(error));
    }
  }

  private async renew(): Promise<boolean> {
    const cluster = this.cluster.with({ signal: this.lost, beforeWrite: () => this.assertHeld() });
    const { uid, resourceVersion } = this.lease.metadata;
    const sent = moment();
    const validity = this.nextValidity();
    // The server may store a shorter validity even if its answer is lost, so assume the shorter one now.
    this.extend(this.renewed, Math.min(this.validity, since(this.renewed) + validity));
    try {
      // An update would create a deleted Lease again, so this is a patch. The resourceVersion keeps a delayed
      // renewal from overwriting a newer one.
      const spec = { renewTime: microTime(cluster.now()), leaseDurationSeconds: durationOf(validity) };
      const patch = { metadata: { resourceVersion }, spec };
      const sending = { timeout: RENEW_TIMEOUT, retry: 'never', urgent: true } as const;
      this.lease = await cluster.patch<Lease>(refOf(this.lease), patch, sending);
      this.assertHeld();
      this.extend(sent, validity);
      for (const resume of this.awaitingRenewal) resume();
      this.awaitingRenewal.clear();
      return true;
    } catch (error) {
      if (this.lost.aborted) return false;
      this.lastFailure = messageOf(error);
      if (isNotFound(error)) this.lose('it was deleted');
      // Each attempt starts the credential plugin, so wait longer between attempts.
      if (error instanceof UnreachableError && error.code === 'ECREDENTIALS')
        await pause(RENEW_EVERY, [this.lost]);
      if (!isConflict(error)) return false;
      // Most likely an earlier renewal succeeded, and its answer was lost.
      const current = await cluster.get<Lease>(refOf(this.lease)).catch(() => this.lease);
      if (current && current.metadata.uid === uid) this.lease = current;
      else this.lose('it was taken over');
      return false;
    }
  }
}

function minimumValidity(cluster: Cluster): number {
  return cluster.signInIsDue(DEFAULT_VALIDITY) ? SIGN_IN_VALIDITY : DEFAULT_VALIDITY;
}

function durationOf(validity: number): number {
  return Math.ceil((validity + MARGIN) / 1000);
}

/** Holds both clocks: the monotonic one stops while a machine sleeps, and the wall clock can be set back. */
interface Moment {
  monotonic: number;
  wall: number;
}

function moment(): Moment {
  return { monotonic: performance.now(), wall: Date.now() };
}

function since({ monotonic, wall }: Moment): number {
  return Math.max(performance.now() - monotonic, Date.now() - wall);
}

/** The server wants exactly six fraction digits. */
function microTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace('Z', '000Z');
}
