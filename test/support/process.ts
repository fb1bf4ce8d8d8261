import { spawn } from 'node:child_process';
import { eventually } from './eventually.ts';

export interface ProcessOptions {
  /** Added to the environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string;
  cwd?: string;
}

function resultOf(
  code: number | null,
  signal: string | null,
  text: { stdout: string; stderr: string; output: string },
) {
  const json = () => {
    try {
      return JSON.parse(text.stdout);
    } catch (cause) {
      throw new Error(`exit code ${code}, and no JSON on standard output:\n${text.output}`, { cause });
    }
  };
  return { code, signal, ...text, json };
}

export type ProcessResult = ReturnType<typeof resultOf>;

/** Starts a program and keeps what it prints. `output` is both streams, in order of arrival. */
export function startProcess(program: string, args: string[], { env, input, cwd }: ProcessOptions = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  const text = { stdout: '', stderr: '', output: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (chunk: string) => {
      text[stream] += chunk;
      text.output += chunk;
    });
  }
  // A program may end without reading its input.
  child.stdin.on('error', () => {}).end(input);
  let ended = false;
  const done = new Promise<ProcessResult>((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      ended = true;
      resolve(resultOf(code, signal, text));
    });
  });

  /** Resolves with the match once the output has one; fails as soon as the program ends without. */
  async function waitFor(pattern: RegExp, options?: { timeout?: number }) {
    const missing = (why: string) => new Error(`${why} ${pattern}:\n${text.output}`);
    await eventually(() => {
      if (!ended && !text.output.match(pattern)) throw missing('the program has not printed');
    }, options);
    const match = text.output.match(pattern);
    if (!match) throw missing('the program ended without printing');
    return match;
  }

  return {
    pid: child.pid!,
    output: () => text.output,
    waitFor,
    kill: (signal: NodeJS.Signals = 'SIGTERM') => void child.kill(signal),
    done,
  };
}

export type RunningProcess = ReturnType<typeof startProcess>;
