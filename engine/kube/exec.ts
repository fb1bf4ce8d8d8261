// Runs a command in a pod over a WebSocket, as `kubectl exec` does.
import { WebSocketHandler as Channels } from '@kubernetes/client-node/dist/web-socket-handler.js';
import WebSocket from 'ws';
import { abortable, onAbort, throwIfAborted } from '../util/abort.ts';
import { ApiError, LeaseLostError, type Action, type Status } from './errors.ts';
import type { Caller } from './http/request.ts';
import type { Requester } from './http/requester.ts';

/** Describes the command to run and its input. */
export interface ExecOptions {
  container?: string;
  command: string[];
  stdin?: string;
  /**
   * No input is sent until `allow` has resolved. With a `prompt`, the program starts its work only when it has printed
   * that and has read an empty line; what it printed until then is dropped.
   */
  start?: { prompt?: string; allow(): Promise<void> };
  /**
   * Is called with `true` once the command may have started, and with `false` if it then turns out to have
   * been refused.
   */
  onBegun?: (mayHaveBegun: boolean) => void;
}

/** The exit code and output of a command that ran to its end. */
export interface ExecResult {
  exitCode: number;
  stdout: string;
  stderr: string;
  /** True if only the end of stdout was kept. */
  truncated: boolean;
}

const KEPT_BYTES = 1024 * 1024;
const STDIN_CHUNK = 16 * 1024;
const HANDSHAKE_TIMEOUT = 35_000;
const PING_INTERVAL = 5000;
const SILENCE = 60_000;
// The server accepts the connection before it asks the node, so these refusals come as the command's result.
const NOT_STARTED =
  /unable to upgrade connection|error dialing backend|failed to (?:create|start) exec|failed to (?:find container|load task)|container is in \w+ state|container is not created or running/;

/** Returns an exit code only if the server reported one. A broken connection is an error. */
export async function execInPod(
  requester: Requester,
  caller: Caller,
  { path, action }: { path: string; action: Action },
  options: ExecOptions,
): Promise<ExecResult> {
  const { transport } = requester;
  const { start, onBegun = (): void => {} } = options;
  const access = await transport.access(caller.user, caller.signals);
  for (const hook of caller.beforeWrite) await hook();
  if (caller.fence) await abortable(caller.fence.whenWritable(), caller.signals);
  throwIfAborted(caller.signals);
  // Only v5 (Kubernetes 1.30) can tell a command that its input has ended.
  const protocols = options.stdin ? ['v5.channel.k8s.io'] : ['v5.channel.k8s.io', 'v4.channel.k8s.io'];
  let sent = false;
  const socket = new WebSocket(`${transport.connection.server}${path}?${queryOf(options)}`, protocols, {
    ...access.route,
    headers: access.headers as Record<string, string>,
    perMessageDeflate: false,
    // The agent hands over the socket once it is connected, so the request leaves right after these checks.
    finishRequest: (request) =>
      void request.once('socket', () => {
        try {
          throwIfAborted(caller.signals);
          caller.fence?.assertHeld();
        } catch (error) {
          return void request.destroy(error as Error);
        }
        sent = true;
        if (!start?.prompt) onBegun(true);
        request.end();
      }),
  });
  const output = new Output();
  const silent = (): void => void socket.emit('error', { code: 'ETIMEDOUT', message: 'it fell silent' });
  let watchdog = setTimeout(silent, HANDSHAKE_TIMEOUT);
  const pinging = setInterval(() => socket.readyState === WebSocket.OPEN && socket.ping(), PING_INTERVAL);
  let stopListening = (): void => {};
  try {
    await new Promise<void>((resolve, reject) => {
      stopListening = onAbort(caller.signals, reject);
      let prompt = start?.prompt;
      const sendInput = async (): Promise<void> => {
        await start?.allow();
        if (socket.readyState !== WebSocket.OPEN) return;
        caller.fence?.assertHeld();
        if (start?.prompt) onBegun(true);
        send(socket, `${start?.prompt ? '\n' : ''}${options.stdin ?? ''}`);
      };
      socket.on('unexpected-response', (_request, response) => {
        onBegun(false);
        if (response.statusCode === 401) transport.credentials.refused(access.credential);
        requester.refusal(response, action, caller).then(reject, reject);
      });
      socket.on('open', () => {
        clearTimeout(watchdog);
        watchdog = setTimeout(silent, SILENCE);
        if (options.stdin && !prompt) sendInput().catch(reject);
      });
      socket.on('pong', () => watchdog.refresh());
      socket.on('message', (data: Buffer) => {
        watchdog.refresh();
        // A ping to a server that has finished resets the connection, which discards the output still on its way.
        pinging.refresh();
        output.take(data);
        if (!prompt || !output.dropThrough(prompt)) return;
        prompt = undefined;
        sendInput().catch(reject);
      });
      socket.on('error', (error) => {
        if (output.status()) resolve();
        else reject(error instanceof LeaseLostError ? error : transport.unreachable(error, sent));
      });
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
  if (NOT_STARTED.test(status.message ?? '') && status.reason !== 'NonZeroExitCode') onBegun(false);
  return { exitCode: exitCodeOf(status, action), ...output.texts() };
}

function queryOf({ container, command, stdin, start }: ExecOptions): string {
  const hasInput = Boolean(stdin) || start?.prompt !== undefined;
  const query = new URLSearchParams({ stdout: 'true', stderr: 'true', stdin: String(hasInput) });
  if (container) query.set('container', container);
  for (const word of command) query.append('command', word);
  return query.toString();
}

/** Sends all of the input, and then its end where the protocol can. */
function send(socket: WebSocket, text: string): void {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += STDIN_CHUNK)
    socket.send(Buffer.concat([Buffer.of(Channels.StdinStream), bytes.subarray(at, at + STDIN_CHUNK)]));
  if (Channels.supportsClose(socket.protocol))
    socket.send(Buffer.of(Channels.CloseStream, Channels.StdinStream));
}

type ExecStatus = Status & { status?: string };

function exitCodeOf(status: ExecStatus, action: Action): number {
  if (status.status === 'Success') return 0;
  const code = Number(status.details?.causes?.find(({ reason }) => reason === 'ExitCode')?.message);
  if (code) return code;
  throw new ApiError(action, status);
}

/** Keeps the last bytes of one channel. */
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
  private stdout = new Tail();
  private readonly stderr = new Tail();
  private readonly report = new Tail();

  take(message: Buffer): void {
    const [channel] = message;
    if (channel === Channels.StdoutStream) this.stdout.add(message.subarray(1));
    if (channel === Channels.StderrStream) this.stderr.add(message.subarray(1));
    if (channel === Channels.StatusStream) this.report.add(message.subarray(1));
  }

  /** If standard output holds the prompt, forgets all of it so far. */
  dropThrough(prompt: string): boolean {
    if (!this.stdout.bytes().includes(prompt)) return false;
    this.stdout = new Tail();
    return true;
  }

  /** Returns undefined until the server's whole report has arrived. */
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
