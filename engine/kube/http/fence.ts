// Sends an executor's writes so that none takes effect after another executor may have taken over.
import type { KubeObject } from '../../api/kube-object.ts';
import { abortable } from '../../util/abort.ts';
import { isJsonObject } from '../../util/json.ts';
import { ApiError, isConflict, isNotFound, isTransient, UnreachableError } from '../errors.ts';
import type { ApiRequest, Caller, Fence } from './request.ts';
import type { SentWrite } from './sent-writes.ts';

/** The points in sending one write at which the fence is checked. If one throws, the write is not made. */
export interface Gate {
  beforeConnecting(): Promise<void>;
  /** Returns the server's timeout, in milliseconds. */
  beforeHeaders(): number;
  /** The server's timeout has started by now, so a pause after this point cannot make the write late. */
  beforeBody(): void;
}

/** The status and body of a successful response. */
export interface Answer {
  status: number;
  text: string;
}

const NOT_RENEWED = 'ENOTRENEWED';
// How many milliseconds sending the headers may take. This uses up part of MARGIN.
const SLACK = 1000;

/** An abort ends the wait for a write that was sent, but not the write: `Fence.writes` tells when that has ended. */
export async function sendFenced(
  request: ApiRequest,
  caller: Caller & { fence: Fence },
  link: { send(gate: Gate): Promise<Answer>; serverTime(): number },
): Promise<string> {
  for (let hadMoreTime = false; ;) {
    const write = new FencedWrite(request, caller, link);
    try {
      return await abortable(write.send(), caller.signals);
    } catch (error) {
      if (error instanceof UnreachableError && error.code === NOT_RENEWED) continue;
      if (!write.ranOutOfTime(error)) throw error;
      caller.fence.allowSlowWrites();
      if (hadMoreTime || request.retry !== 'safe') throw error;
      hadMoreTime = true;
    }
  }
}

class FencedWrite implements Gate {
  private readonly target: string;
  private timeout = 0;
  private sent?: SentWrite;
  /** When the write times out, on the server's clock. */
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
      if (isOutcomeUnknown(error)) this.sent?.unanswered();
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
    // A write comes here a second time only after its credentials were refused.
    this.sent?.answered(false);
    this.sent = undefined;
    // Wait for unanswered creates of this object, which could otherwise bring it back after the delete.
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
    if (this.timeout <= 0) throw notRenewedError();
    return this.timeout;
  }

  beforeBody(): void {
    const { fence, signals } = this.caller;
    const { target, timeout } = this;
    if (fence.timeToWrite() + SLACK < timeout) throw notRenewedError();
    this.deadline = this.link.serverTime() + timeout;
    this.sent = fence.writes.add({ target, signals, conditional: isConditional(this.request.body) }, timeout);
  }

  /** Whether the server hit the write's timeout, as it does with a slow admission webhook. */
  ranOutOfTime(error: unknown): boolean {
    return error instanceof ApiError && error.status >= 500 && this.link.serverTime() > this.deadline - SLACK;
  }

  /** The server creates an object after the deadline only if the network delayed the request. */
  private async reportIfLate({ text }: Answer): Promise<void> {
    const object = JSON.parse(text) as Partial<KubeObject>;
    const created = Date.parse(object.metadata?.creationTimestamp ?? '');
    if (created > this.deadline + SLACK) await this.caller.onLateCreate?.(object as KubeObject);
  }
}

function notRenewedError(): UnreachableError {
  return new UnreachableError('the Lease must be renewed first', NOT_RENEWED, false);
}

/** A gateway's error, or a timeout in the server, does not say whether the write was made. */
function isOutcomeUnknown(error: unknown): boolean {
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
