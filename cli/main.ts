// Starts the CLI, and exits once its output is written.
import { reportFailure } from './failure.ts';
import { runProgram } from './program.ts';

/** Writes to a pipe are asynchronous, and `process.exit` would drop those that are pending. */
function flushed(stream: NodeJS.WriteStream): Promise<void> {
  if (stream.writableLength === 0) return Promise.resolve();
  return new Promise((resolve) => stream.write('', () => resolve()));
}

async function exit(): Promise<never> {
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  process.exit();
}

function fail(error: unknown): Promise<never> {
  process.exitCode = reportFailure(error);
  return exit();
}

// A reader that has seen enough, such as `head`, is no error and must not cut a run short.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') process.exitCode = reportFailure(error);
});
process.stderr.on('error', () => {});
process.on('uncaughtException', (error) => void fail(error));

void runProgram(process.argv.slice(2)).then(exit, fail);
