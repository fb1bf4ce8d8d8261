// Is the pages' only way to the server. It keeps the token, makes requests, and holds streams open.
import type { ActionRequest, ActionResult, Failure, Preview } from '../api/actions.ts';
import { Path, STREAM_PROTOCOL, TOKEN_PARAMETER } from '../api/paths.ts';
import {
  CLOCK_INTERVAL,
  type Connection,
  type StreamEvent,
  type Topic,
  type TopicEvents,
} from '../api/streams.ts';
import type { Session } from '../api/views.ts';

const STORAGE_KEY = 'kplan-token';
const RETRY_DELAY = 1000;
const MOST_SILENT_INTERVALS = 3;
const SERVER_GONE = 'kplan ui does not answer. It may have been stopped.';

/** Every request of this module rejects with one of these. */
export class RequestError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

/**
 * The page keeps the token that it was loaded with. A later server on this port may serve another cluster, and this
 * page would then show that cluster's data under the name of the old one.
 */
let token = 'none';
/** A token from the address is stored only once the server has accepted it, so a wrong one cannot replace a good one. */
let isStored = true;
let clockOffset = 0;

/** Local storage belongs to one port. A cookie would be sent to every other server on this machine. */
function storedToken(): string | null {
  try {
    return localStorage.getItem(STORAGE_KEY);
  } catch {
    // The user has switched storage off.
    return null;
  }
}

/** Takes the token out of the address, or else from storage. Call this before anything reads the address. */
export function takeToken(): void {
  const url = new URL(location.href);
  const given = url.searchParams.get(TOKEN_PARAMETER);
  const found = given ?? storedToken();
  if (found && /^[\w-]+$/.test(found)) token = found;
  if (given === null) return;
  isStored = false;
  url.searchParams.delete(TOKEN_PARAMETER);
  history.replaceState(history.state, '', url);
}

function storeToken(): void {
  if (isStored) return;
  isStored = true;
  try {
    localStorage.setItem(STORAGE_KEY, token);
  } catch {
    // The token then lasts until the page is reloaded.
  }
}

async function request<T>(path: string, body?: object): Promise<T> {
  const headers = { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) };
  let response: Response;
  let answer: unknown;
  try {
    response = await fetch(path, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) });
    answer = await response.json();
  } catch {
    throw new RequestError({ kind: 'serverGone', message: SERVER_GONE });
  }
  if (!response.ok) throw new RequestError(answer as Failure);
  storeToken();
  return answer as T;
}

/** The API server's time in milliseconds. Work out ages with this, because the browser's clock may differ. */
export function now(): number {
  return Date.now() + clockOffset;
}

export function readSession(): Promise<Session> {
  return request(Path.session);
}

/** Checks an action, and writes nothing. */
export function preview(action: ActionRequest): Promise<Preview> {
  return request(Path.preview, action);
}

export function confirm({ id }: Pick<Preview, 'id'>): Promise<ActionResult> {
  return request(Path.confirm, { id });
}

/** A browser does not say why a WebSocket has failed, so a plain request finds out. */
async function whyClosed(): Promise<Connection> {
  try {
    await readSession();
    return { state: 'connecting' };
  } catch (error) {
    const { kind, message } = (error as RequestError).failure;
    return { state: kind === 'badToken' ? kind : 'serverGone', message };
  }
}

/** What a page does with a stream. */
export interface Listener<Name extends Topic['topic']> {
  onEvent(event: TopicEvents[Name]): void;
  /** The state is `connecting` until this is first called. */
  onConnection(connection: Connection): void;
}

/** Follows a topic, and connects again whenever it has to. Returns a function that stops it. */
export function subscribe<T extends Topic>(topic: T, listener: Listener<T['topic']>): () => void {
  let socket: WebSocket | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isStopped = false;
  let isDown = false;
  const drop = (): void => {
    clearTimeout(timer);
    if (!socket) return;
    socket.onmessage = socket.onclose = null;
    socket.close();
  };
  const retry = async (known?: Connection): Promise<void> => {
    drop();
    // The data is stale from now on, however long the question takes.
    if (!isDown) listener.onConnection(known ?? { state: 'connecting' });
    isDown = true;
    const connection = await whyClosed();
    if (isStopped) return;
    listener.onConnection(connection);
    timer = setTimeout(connection.state === 'connecting' ? open : () => void retry(), RETRY_DELAY);
  };
  // With one timer for each interval, a pause of the whole machine counts only once.
  const expectMore = (intervals = MOST_SILENT_INTERVALS): void => {
    clearTimeout(timer);
    if (intervals === 0) void retry({ state: 'serverGone', message: SERVER_GONE });
    else timer = setTimeout(() => expectMore(intervals - 1), CLOCK_INTERVAL);
  };
  function open(): void {
    const query = new URLSearchParams(Object.entries(topic));
    socket = new WebSocket(`ws://${location.host}${Path.stream}?${query}`, [STREAM_PROTOCOL, token]);
    socket.onclose = () => void retry();
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      storeToken();
      isDown = false;
      expectMore();
      const event = JSON.parse(data) as StreamEvent;
      if (event.type === 'clock') clockOffset = event.now - Date.now();
      else if (event.type === 'connection') listener.onConnection(event.connection);
      else listener.onEvent(event as TopicEvents[T['topic']]);
    };
    expectMore();
  }
  open();
  return () => {
    isStopped = true;
    drop();
  };
}
