// Sends an executor's writes so that none takes effect after another executor may have taken over.
import type { KubeObject } from '../../api/kube-object.ts';
import { abortable } from '../../util/abort.ts';
import { isJsonObject } from '../../util/json.ts';
import { ApiError, isConflict, isNotFound, isTransient, UnreachableError } from '../errors.ts';
import type { ApiRequest, Caller } from './requester.ts';
import type { SentWrite, SentWrites } from './sent-writes.ts';

/** The right to write, which ends at a known time. A Lease is one. */
export interface Fence {
  readonly writes: SentWrites;
  /** Throws if the right is lost. */
  assertHeld(): void;
  /** Resolves once `timeToWrite` is above 0. */
  whenWritable(): Promise<void>;
  /** Milliseconds that the server may take for a write that leaves now; 0 if it must wait. Throws if the right is lost. */
  timeToWrite(): number;
  /** The server needs longer than it was given. */
  allowSlowWrites(): void;
}

/** The steps of sending one write at which the fence is asked. Each may throw, and then the write is not made. */
export interface Gate {
  beforeConnecting(): Promise<void>;
  /** Returns the server's timeout, in milliseconds. */
  beforeHeaders(): number;
  /** The server's time is running by now, so a pause after this can no longer make the write late. */
  beforeBody(): void;
}

export interface Answer {
  status: number;
  text: string;
}

const NOT_NOW = 'ENOTRENEWED';
// How long the headers may take to leave. It comes out of the margin.
const SLACK = 1000;

/** An abort ends the wait for a write that was sent, but not the write: `Fence.writes` tells when that has ended. */
export async function sendFenced(
  request: ApiRequest,
  caller: Caller & { fence: Fence },
  link: { send(gate: Gate): Promise<Answer>; serverTime(): number },
): Promise<string> {
  for (let lengthened = false; ;) {
    const write = new FencedWrite(request, caller, link);
    try {
      return await abortable(write.send(), caller.signals);
    } catch (error) {
      if (error instanceof UnreachableError && error.code === NOT_NOW) continue;
      if (!write.ranOutOfTime(error)) throw error;
      caller.fence.allowSlowWrites();
      if (lengthened || request.retry !== 'safe') throw error;
      lengthened = true;
    }
  }
}

class FencedWrite implements Gate {
  private readonly target: string;
  private timeout = 0;
  private sent?: SentWrite;
  /** When the server gives it up, on the server's clock. */
  private deadline = Infinity;

  constructor(
    private readonly request: ApiRequest,
    private readonly caller: Caller & { fence: Fence },
    private readonly link: Parameters<typeof sendFenced>[2],
  ) {
    this.target = request.action?.target ?? request.path;
  }

  async send(): Promise<string> {
    let answer: Answer;
    try {
      answer = await this.link.send(this);
    } catch (error) {
      if (leavesDoubt(error)) this.sent?.unanswered();
      else this.sent?.answered(isConflict(error) || isNotFound(error));
      throw error;
    }
    try {
      if (answer.status === 201 && this.link.serverTime() > this.deadline) await this.reportIfLate(answer);
    } finally {
      this.sent?.answered(true);
    }
    return answer.text;
  }

  async beforeConnecting(): Promise<void> {
    const { fence, signals } = this.caller;
    // It is sent a second time only after the credentials were refused.
    this.sent?.answered(false);
    this.sent = undefined;
    // A create that got no answer would bring the object back.
    if (this.request.method === 'DELETE') {
      await abortable(
        fence.writes.ended(({ target, conditional }) => target === this.target && !conditional),
        signals,
      );
    }
    await abortable(fence.whenWritable(), signals);
  }

  beforeHeaders(): number {
    this.timeout = Math.floor(this.caller.fence.timeToWrite());
    if (this.timeout <= 0) throw notNow();
    return this.timeout;
  }

  beforeBody(): void {
    const { fence, signals } = this.caller;
    const { target, timeout } = this;
    if (fence.timeToWrite() + SLACK < timeout) throw notNow();
    this.deadline = this.link.serverTime() + timeout;
    this.sent = fence.writes.add({ target, signals, conditional: isConditional(this.request.body) }, timeout);
  }

  /** As with a slow admission webhook. */
  ranOutOfTime(error: unknown): boolean {
    return error instanceof ApiError && error.status >= 500 && this.link.serverTime() > this.deadline - SLACK;
  }

  /** The server never makes an object after the deadline, unless something on the way held the request back. */
  private async reportIfLate({ text }: Answer): Promise<void> {
    const object = JSON.parse(text) as Partial<KubeObject>;
    const created = Date.parse(object.metadata?.creationTimestamp ?? '');
    if (created > this.deadline + SLACK) await this.caller.onLateCreate?.(object as KubeObject);
  }
}

function notNow(): UnreachableError {
  return new UnreachableError('the Lease must be renewed first', NOT_NOW, false);
}

/** A gateway's error, or a timeout in the server, does not say whether the write was made. */
function leavesDoubt(error: unknown): boolean {
  if (!(error instanceof ApiError)) return true;
  if (error.status < 500 || !isTransient(error)) return false;
  return error.status === 504 || !error.reason || /timed out|deadline exceeded/.test(error.serverMessage);
}

function isConditional(body: unknown): boolean {
  if (!isJsonObject(body)) return false;
  const { metadata, preconditions, deleteOptions } = body;
  if (isJsonObject(preconditions)) return Boolean(preconditions.uid ?? preconditions.resourceVersion);
  if (deleteOptions) return isConditional(deleteOptions);
  // An apply with the version "1" is a create.
  return isJsonObject(metadata) && (metadata.resourceVersion ?? '1') !== '1';
}
