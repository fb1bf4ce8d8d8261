// Turns the error that ended a command into one message and an exit code.
import { CommanderError } from 'commander';
import { adviceForError } from '../engine/api/explain/problem-advice.ts';
import { API_VERSION } from '../engine/api/labels.ts';
import {
  ApiError,
  LeaseLostError,
  UnreachableError,
  UnservedKindError,
} from '../engine/entry-points/errors.ts';
import { InputError, messageOf } from '../engine/util/errors.ts';
import { Exit, type ExitCode, ExitError } from './exit.ts';
import { printLines } from './output/line.ts';
import { printError } from './output/print.ts';
import { adviceLines, clusterCommand } from './output/suggestion.ts';

const CLUSTER_ERRORS = [ApiError, UnreachableError, UnservedKindError];

function exitCodeOf(error: unknown): ExitCode | undefined {
  if (error instanceof ExitError) return error.code;
  if (error instanceof InputError) return Exit.badInput;
  if (error instanceof LeaseLostError) return Exit.unfinished;
  return CLUSTER_ERRORS.some((kind) => error instanceof kind) ? Exit.cluster : undefined;
}

/** Missing CRDs or a missing namespace make the first request fail, and that request means little to the user. */
function explain(error: unknown): string {
  if (error instanceof UnservedKindError && error.apiVersion === API_VERSION) {
    return `the cluster lacks kplan's CRDs (it does not serve ${error.kind}); install them with: ${clusterCommand('kplan', 'init')}`;
  }
  const namespace =
    error instanceof ApiError && /^namespaces "(.+)" not found$/.exec(error.serverMessage)?.[1];
  if (namespace)
    return `namespace ${namespace} does not exist; create it with: ${clusterCommand('kubectl', 'create', 'namespace', namespace)}`;
  return messageOf(error);
}

/** Prints one message for whatever ended the command, and gives the exit code. */
export function reportFailure(error: unknown): ExitCode {
  // Commander has already printed the help or its error.
  if (error instanceof CommanderError) return error.exitCode === 0 ? Exit.done : Exit.badInput;
  const code = exitCodeOf(error);
  printError(`error: ${explain(error)}`);
  printLines(adviceLines(adviceForError(error)), process.stderr);
  if (process.env.KPLAN_DEBUG && error instanceof Error) printError(error.stack ?? '');
  else if (code === undefined) printError('KPLAN_DEBUG=1 shows where this error came from.');
  return code ?? Exit.failed;
}
