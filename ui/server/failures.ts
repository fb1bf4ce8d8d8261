// Sorts errors into the kinds that the pages tell apart.
import { commandText } from '../../engine/api/explain/command.ts';
import { API_VERSION } from '../../engine/api/labels.ts';
import { ApiError, UnreachableError, UnservedKindError } from '../../engine/entry-points/errors.ts';
import { InputError, messageOf } from '../../engine/util/errors.ts';
import type { Failure } from '../api/actions.ts';
import type { Connection } from '../api/streams.ts';

const STATUSES: Record<Failure['kind'], number> = {
  input: 400,
  badToken: 401,
  readOnly: 403,
  forbidden: 403,
  conflict: 409,
  failed: 500,
  lost: 502,
  expired: 502,
  noCrds: 502,
  serverGone: 503,
};

/** The server itself refuses a request. */
export class Refusal extends Error {
  constructor(
    readonly kind: Failure['kind'],
    message: string,
    readonly status = STATUSES[kind],
  ) {
    super(message);
  }
}

function kindOf(error: unknown): Failure['kind'] {
  if (error instanceof Refusal) return error.kind;
  if (error instanceof InputError) return 'input';
  if (error instanceof UnservedKindError && error.apiVersion === API_VERSION) return 'noCrds';
  if (error instanceof UnreachableError)
    return /^ECREDENTIALS$|^ERR_SSL_.*ALERT_.*CERTIFICATE/.test(error.code ?? '') ? 'expired' : 'lost';
  if (!(error instanceof ApiError)) return 'failed';
  if (error.status === 401) return 'expired';
  if (error.status === 403) return 'forbidden';
  return error.status >= 502 || error.status === 429 ? 'lost' : 'failed';
}

/** The checks of the command begin each problem of one value with its name. */
function fieldsOf(message: string): Record<string, string> {
  return Object.fromEntries(
    message.split('\n').flatMap((line) => {
      const name = /^parameter ([\w-]+)/.exec(line)?.[1];
      return name ? [[name, line]] : [];
    }),
  );
}

export function failureOf(error: unknown, clusterFlags: string[]): Failure {
  const kind = kindOf(error);
  const message = messageOf(error);
  if (kind === 'input') return { kind, message, fields: fieldsOf(message) };
  if (kind !== 'noCrds') return { kind, message };
  const command = commandText({ program: 'kplan', words: ['init'] }, clusterFlags);
  return { kind, message: "The cluster lacks kplan's CRDs.", command };
}

export function statusOf(error: unknown): number {
  return error instanceof Refusal ? error.status : STATUSES[kindOf(error)];
}

/** Returns the state of a stream that this error has broken. */
export function connectionOf(error: unknown, clusterFlags: string[]): Connection {
  const { kind, message, command } = failureOf(error, clusterFlags);
  const isKnown = kind === 'expired' || kind === 'forbidden' || kind === 'noCrds';
  return { state: isKnown ? kind : 'lost', message, command };
}
