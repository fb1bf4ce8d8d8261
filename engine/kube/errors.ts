// Defines the errors of the Kubernetes client, and the tests that classify them.

/** Describes what a request tried to do, for messages. */
export interface Action {
  verb: string;
  /** Such as `Secret x in namespace y`. */
  target: string;
}

/** One detail of an error response, such as an invalid field. */
export interface Cause {
  reason?: string;
  message?: string;
  field?: string;
}

/** The body of an error response from the server. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { name?: string; kind?: string; causes?: Cause[] };
}

/** The server answered with an error. */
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

/** This process no longer holds its Lease, so it must stop writing. */
export class LeaseLostError extends Error {
  override name = 'LeaseLostError';
  /** True if the Lease was lost because the server did not answer, and not because this process was paused. */
  inOutage = false;
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.status === 404;
}

/** A conflict means a stale resourceVersion or UID, another manager's field, or a name that is taken. */
export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.status === 409;
}

export function isForbidden(error: unknown): boolean {
  return error instanceof ApiError && error.status === 403;
}

// The server answers these with HTTP 500, although the request is at fault.
const BAD_REQUEST_AS_500 =
  /failed to create typed patch object|request is too large|larger than max|too large/i;
// Admission denies with 400 or 422 by default, but a policy or a webhook may allow the same request later.
const ADMISSION = /admission webhook ".*" denied|ValidatingAdmissionPolicy '.*' .*denied/;

/** Whether sending the same request again can never succeed. */
export function isPermanent(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  if (error.status === 500) return BAD_REQUEST_AS_500.test(error.serverMessage);
  return [400, 413, 415, 422].includes(error.status) && !ADMISSION.test(error.serverMessage);
}

/** Whether the server or the network failed, while the request itself may be fine. */
export function isTransient(error: unknown): boolean {
  if (error instanceof UnreachableError) return true;
  return error instanceof ApiError && (error.status === 429 || error.status >= 500) && !isPermanent(error);
}
