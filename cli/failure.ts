import { CommanderError } from 'commander';
import { InputError, messageOf } from '../engine/values/errors.ts';
import { Exit, type ExitCode, ExitError } from './exit.ts';
import { printError } from './output/print.ts';

const CLUSTER_ERRORS = new Set(['ApiError', 'UnreachableError', 'UnservedKindError']);

function exitCodeOf(error: unknown): ExitCode | undefined {
  if (error instanceof ExitError) return error.code;
  if (error instanceof InputError) return Exit.badInput;
  return error instanceof Error && CLUSTER_ERRORS.has(error.name) ? Exit.cluster : undefined;
}

/** Prints one message for whatever ended the command, and gives the exit code. */
export function reportFailure(error: unknown): ExitCode {
  // Commander has already printed the help or its complaint.
  if (error instanceof CommanderError) return error.exitCode === 0 ? Exit.done : Exit.badInput;
  const code = exitCodeOf(error);
  printError(`error: ${messageOf(error)}`);
  if (process.env.KPLAN_DEBUG && error instanceof Error) printError(error.stack ?? '');
  else if (code === undefined) printError('KPLAN_DEBUG=1 shows where this error came from.');
  return code ?? Exit.failed;
}
