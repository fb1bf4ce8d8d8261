import { Readable } from 'node:stream';
import { WebSocketHandler as Channels } from '@kubernetes/client-node/dist/web-socket-handler.js';
import WebSocket from 'ws';
import { onAbort, throwIfAborted } from './abort.ts';
import { ApiError, type Action, type Status } from './errors.ts';
import type { Caller, Requester } from './requester.ts';

export interface ExecOptions {
  container?: string;
  command: string[];
  stdin?: string;
}

export interface ExecResult {
  exitCode: number;
  stdout: string;
  stderr: string;
  /** Only the end of stdout was kept. */
  truncated: boolean;
}

const KEPT_BYTES = 1024 * 1024;
const STDIN_CHUNK = 16 * 1024;
const HANDSHAKE_TIMEOUT = 35_000;
const PING_INTERVAL = 5000;
const SILENCE = 60_000;

/** Runs a command in a pod. Only the server's own report of its end gives an exit code. */
export async function execInPod(
  requester: Requester,
  caller: Caller,
  { path, action }: { path: string; action: Action },
  options: ExecOptions,
): Promise<ExecResult> {
  const { transport } = requester;
  const access = await transport.access(caller.user, caller.signals);
  for (const hook of caller.beforeWrite) await hook();
  throwIfAborted(caller.signals);
  // Only v5 (Kubernetes 1.30) can tell a command that its input has ended.
  const protocols = options.stdin ? ['v5.channel.k8s.io'] : ['v5.channel.k8s.io', 'v4.channel.k8s.io'];
  const socket = new WebSocket(`${transport.connection.server}${path}?${queryOf(options)}`, protocols, {
    ...access.route,
    headers: access.headers as Record<string, string>,
    perMessageDeflate: false,
  });
  const output = new Output();
  const silent = (): void => void socket.emit('error', { code: 'ETIMEDOUT', message: 'it fell silent' });
  let watchdog = setTimeout(silent, HANDSHAKE_TIMEOUT);
  const pinging = setInterval(() => socket.readyState === WebSocket.OPEN && socket.ping(), PING_INTERVAL);
  let stopListening = (): void => {};
  try {
    await new Promise<void>((resolve, reject) => {
      stopListening = onAbort(caller.signals, reject);
      socket.on('unexpected-response', (_request, response) => {
        if (response.statusCode === 401) transport.credentials.refused(access.credential);
        requester.refusal(response, action, caller).then(reject, reject);
      });
      socket.on('open', () => {
        clearTimeout(watchdog);
        watchdog = setTimeout(silent, SILENCE);
        if (options.stdin) Channels.handleStandardInput(socket, Readable.from(chunksOf(options.stdin)));
      });
      socket.on('pong', () => watchdog.refresh());
      socket.on('message', (data: Buffer) => {
        watchdog.refresh();
        // A ping to a server that has finished resets the connection, which discards the output still on its way.
        pinging.refresh();
        output.take(data);
      });
      socket.on('error', (error) => (output.status() ? resolve() : reject(transport.unreachable(error))));
      socket.on('close', () => resolve());
    });
  } finally {
    clearTimeout(watchdog);
    clearInterval(pinging);
    stopListening();
    socket.terminate();
  }
  const status = output.status();
  if (!status) {
    throw transport.unreachable({
      code: 'ECONNRESET',
      message: 'the connection broke before the command ended',
    });
  }
  return { exitCode: exitCodeOf(status, action), ...output.texts() };
}

function queryOf({ container, command, stdin }: ExecOptions): string {
  const query = new URLSearchParams({ stdout: 'true', stderr: 'true', stdin: String(Boolean(stdin)) });
  if (container) query.set('container', container);
  for (const word of command) query.append('command', word);
  return query.toString();
}

function* chunksOf(text: string): Generator<Buffer> {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += STDIN_CHUNK) yield bytes.subarray(at, at + STDIN_CHUNK);
}

type ExecStatus = Status & { status?: string };

function exitCodeOf(status: ExecStatus, action: Action): number {
  if (status.status === 'Success') return 0;
  const code = Number(status.details?.causes?.find(({ reason }) => reason === 'ExitCode')?.message);
  if (code) return code;
  throw new ApiError(action, status);
}

/** The last bytes of one channel. */
class Tail {
  total = 0;
  private chunks: Buffer[] = [];
  private held = 0;

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.total += chunk.length;
    this.held += chunk.length;
    if (this.held < 2 * KEPT_BYTES) return;
    this.chunks = [this.bytes()];
    this.held = KEPT_BYTES;
  }

  bytes(): Buffer {
    return Buffer.concat(this.chunks).subarray(-KEPT_BYTES);
  }
}

class Output {
  private readonly stdout = new Tail();
  private readonly stderr = new Tail();
  private readonly report = new Tail();

  take(message: Buffer): void {
    const [channel] = message;
    if (channel === Channels.StdoutStream) this.stdout.add(message.subarray(1));
    if (channel === Channels.StderrStream) this.stderr.add(message.subarray(1));
    if (channel === Channels.StatusStream) this.report.add(message.subarray(1));
  }

  /** Undefined until the whole report has come. */
  status(): ExecStatus | undefined {
    try {
      return JSON.parse(this.report.bytes().toString()) as ExecStatus;
    } catch {
      return undefined;
    }
  }

  texts(): Omit<ExecResult, 'exitCode'> {
    return {
      stdout: this.stdout.bytes().toString(),
      stderr: this.stderr.bytes().toString(),
      truncated: this.stdout.total > KEPT_BYTES,
    };
  }
}
