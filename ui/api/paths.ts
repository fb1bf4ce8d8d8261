// Names the server's addresses. Any other path outside /api/ and /assets/ is a view, and gets the page.

export const Path = {
  session: '/api/session',
  preview: '/api/preview',
  confirm: '/api/confirm',
  /** A WebSocket, which is not subject to a browser's limit of six connections for all tabs. The query is the topic. */
  stream: '/api/stream',
} as const;

/** The query parameter of the printed URL. */
export const TOKEN_PARAMETER = 'token';

/** A browser cannot set a WebSocket's headers, so it offers this protocol and, as a second one, the token. */
export const STREAM_PROTOCOL = 'kplan';
