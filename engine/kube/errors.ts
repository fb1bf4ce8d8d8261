/** What a request tried to do, for messages. */
export interface Action {
  verb: string;
  /** Such as `Secret x in namespace y`. */
  target: string;
}

export interface Cause {
  reason?: string;
  message?: string;
  field?: string;
}

/** The body of the server's refusals. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { name?: string; kind?: string; causes?: Cause[] };
}

/** The server answered, and refused. */
export class ApiError extends Error {
  override name = 'ApiError';
  readonly status: number;
  readonly reason: string;
  readonly verb: string;
  readonly serverMessage: string;
  readonly causes: Cause[];
  /** False when a 404 is about the URL as a whole, and not about some object. */
  readonly namesObject: boolean;

  constructor(action: Action, status: Status) {
    const serverMessage = status.message || `HTTP ${status.code}`;
    super(`cannot ${action.verb} ${action.target}: ${serverMessage}`);
    this.status = status.code ?? 500;
    this.reason = status.reason ?? '';
    this.verb = action.verb;
    this.serverMessage = serverMessage;
    this.causes = status.details?.causes ?? [];
    this.namesObject = status.details?.name !== undefined;
  }
}

const NEVER_SENT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'ECREDENTIALS'];

/** No answer came. A write may still have been made, unless `sent` is false. */
export class UnreachableError extends Error {
  override name = 'UnreachableError';
  /** Node's code for the cause, such as ECONNRESET. */
  readonly code: string | undefined;
  readonly sent: boolean;

  constructor(message: string, code?: string, sent = !NEVER_SENT.includes(code ?? '')) {
    super(message);
    this.code = code;
    this.sent = sent;
  }
}

/** The kind, or its CRD, does not exist. A group that exists but is unavailable gives an ApiError instead. */
export class UnservedKindError extends Error {
  override name = 'UnservedKindError';
  readonly apiVersion: string;
  readonly kind: string;

  constructor(apiVersion: string, kind: string) {
    super(`the cluster does not serve ${kind} in ${apiVersion} (is its CRD installed?)`);
    this.apiVersion = apiVersion;
    this.kind = kind;
  }
}

export class LeaseLostError extends Error {
  override name = 'LeaseLostError';
  /** The holder was awake all along, and only the server failed to answer. */
  inOutage = false;
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.status === 404;
}

/** A stale resourceVersion or UID, another manager's field, or a name that is taken. */
export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.status === 409;
}

export function isForbidden(error: unknown): boolean {
  return error instanceof ApiError && error.status === 403;
}

// The server reports these faults of the request as its own, with HTTP 500.
const MISFILED = /failed to create typed patch object|request is too large|larger than max|too large/i;
// Admission refuses with 400 or 422 by default, but a policy or a webhook can change its mind.
const ADMISSION = /admission webhook ".*" denied|ValidatingAdmissionPolicy '.*' .*denied/;

/** Sending the same request again can never succeed. */
export function isPermanent(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  if (error.status === 500) return MISFILED.test(error.serverMessage);
  return [400, 413, 415, 422].includes(error.status) && !ADMISSION.test(error.serverMessage);
}

/** The server or the way to it is in trouble; the request itself may be fine. */
export function isTransient(error: unknown): boolean {
  if (error instanceof UnreachableError) return true;
  return error instanceof ApiError && (error.status === 429 || error.status >= 500) && !isPermanent(error);
}
