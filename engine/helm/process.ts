// Runs Helm on a chart, in an empty temporary folder, with none of our environment and within limits.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import { abortable, onAbort, type Signals, throwIfAborted } from '../util/abort.ts';
import { InputError, messageOf } from '../util/errors.ts';
import type { JsonObject } from '../util/json.ts';
import { HELM_LIMITS, HELM_RUNS, type HelmLimits, MIB } from './limits.ts';
import { baseEnvironment } from './program.ts';

/** One run of `helm template`. */
export interface HelmCall {
  path: string;
  archive: Uint8Array;
  releaseName: string;
  /** They go to Helm's standard input, so that they are in no argument list and no file. */
  values: JsonObject;
  flags: string[];
  /** The URL that Helm takes for the API server. */
  server?: string;
  signals: Signals;
  limits?: Partial<HelmLimits>;
  /** It is called once Helm has started, so that the caller can use the wait. */
  whileRendering?: () => void;
}

/** Helm ended with an error. The message is in its own words, and may quote a secret. */
export class HelmError extends InputError {}

const ERROR_BYTES = 64 * 1024;
const MEMORY_CHECK_INTERVAL = process.platform === 'linux' ? 20 : 500;

const inTurn = pLimit(HELM_RUNS);

/** Returns 0 if it cannot be read: the process has ended, or the system has neither /proc nor ps. */
async function residentBytes(pid: number): Promise<number> {
  try {
    const kibibytes =
      process.platform === 'linux'
        ? /^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]
        : (await promisify(execFile)('ps', ['-o', 'rss=', '-p', String(pid)])).stdout;
    return Number(kibibytes ?? 0) * 1024;
  } catch {
    return 0;
  }
}

/** Helm reads this as YAML, which refuses or changes some characters that JSON leaves as they are. */
function valuesText(values: JsonObject): string {
  return JSON.stringify(values).replaceAll(
    /[\u007F-\u009F\u2028\u2029\uFEFF\uFFFE\uFFFF]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Leaves out the warnings before the error, and the advice to use a flag that kplan does not have. */
function errorIn(stderr: string): string {
  const start = stderr.search(/^Error: /m);
  return (start < 0 ? stderr : stderr.slice(start + 'Error: '.length))
    .replace('Use --debug flag to render out invalid YAML', '')
    .trim();
}

function outputOf(child: ChildProcess, signals: Signals, limits: HelmLimits): Promise<string> {
  return new Promise((resolve, reject) => {
    const output: Buffer[] = [];
    let outputBytes = 0;
    let stderr = '';
    let stopped: { reason: unknown } | undefined;
    const stop = (reason: unknown): void => {
      stopped ??= { reason };
      child.kill('SIGKILL');
      // A wrapper script's own child would hold these open.
      child.stdout?.destroy();
      child.stderr?.destroy();
    };
    const exceed = (limit: string): void => stop(new HelmError(`it ${limit}, which is the limit`));
    const checkMemory = async (): Promise<void> => {
      if (child.pid && (await residentBytes(child.pid)) > limits.memoryBytes)
        exceed(`needs more than ${limits.memoryBytes / MIB} MiB of memory`);
    };
    const deadline = setTimeout(() => exceed(`takes more than ${limits.seconds} s`), limits.seconds * 1000);
    const memoryChecks = setInterval(() => void checkMemory(), MEMORY_CHECK_INTERVAL);
    const stopListening = onAbort(signals, stop);
    const killAtExit = (): void => void child.kill('SIGKILL');
    process.once('exit', killAtExit);

    child.stdout?.on('data', (chunk: Buffer) => {
      outputBytes += chunk.length;
      if (outputBytes > limits.outputBytes) exceed(`yields more than ${limits.outputBytes / MIB} MiB`);
      else output.push(chunk);
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      if (stderr.length < ERROR_BYTES) stderr += text;
    });
    child.on('error', (error) => stop(new HelmError(`helm cannot be started: ${error.message}`)));
    child.on('close', (code, signal) => {
      clearTimeout(deadline);
      clearInterval(memoryChecks);
      stopListening();
      process.off('exit', killAtExit);
      if (stopped) reject(stopped.reason as Error);
      else if (code === 0) resolve(Buffer.concat(output).toString());
      else reject(new HelmError(errorIn(stderr) || `helm ended with ${signal ?? `exit code ${code}`}`));
    });
  });
}

async function runIn(folder: string, call: HelmCall): Promise<string> {
  const limits = { ...HELM_LIMITS, ...call.limits };
  writeFileSync(join(folder, 'chart.tgz'), call.archive);
  writeFileSync(join(folder, 'kubeconfig'), '', { mode: 0o600 });
  const env = {
    ...baseEnvironment(),
    ...Object.fromEntries(['HOME', 'USERPROFILE', 'APPDATA', 'TEMP', 'TMPDIR'].map((name) => [name, folder])),
    KUBECONFIG: join(folder, 'kubeconfig'),
    HELM_KUBEAPISERVER: call.server,
    // Go collects garbage harder as it nears this, so that only memory in use counts against the limit.
    GOMEMLIMIT: String(Math.floor(limits.memoryBytes * 0.7)),
    // Far below the limit, collecting less often saves a fifth of a small chart's time.
    GOGC: '400',
  };
  throwIfAborted(call.signals);
  const args = ['template', ...call.flags, '--values=-', '--', call.releaseName, './chart.tgz'];
  const child = spawn(call.path, args, { cwd: folder, env });
  const output = outputOf(child, call.signals, limits);
  // Helm may end before it reads its input, and then its own error says why.
  child.stdin.on('error', () => {}).end(valuesText(call.values));
  call.whileRendering?.();
  return output;
}

function temporaryFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), 'kplan-helm-'));
  } catch (error) {
    throw new HelmError(
      `helm needs a temporary folder: ${messageOf(error)}. Set TMPDIR, or for the controller run "kplan init" again`,
    );
  }
}

/** Returns what Helm prints. */
export function runHelm(call: HelmCall): Promise<string> {
  const run = async (): Promise<string> => {
    throwIfAborted(call.signals);
    const folder = temporaryFolder();
    try {
      return await runIn(folder, call);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  };
  return abortable(inTurn(run), call.signals);
}
