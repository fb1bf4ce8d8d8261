// A minimal API server that stores what it is sent, so that the build can run an install to fill the code
// cache. A cache that covers only rendering, or one that covers all code, makes a small install about a tenth
// slower.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { KubeObject } from '../engine/api/kube-object.ts';

async function answer(request: IncomingMessage, objects: Map<string, object>): Promise<object | undefined> {
  const path = (request.url ?? '').replace(/(\/status)?(\?.*)?$/, '');
  const body = await text(request);
  if (path === '/version') return { gitVersion: 'v1.34.0' };
  if (path.endsWith('/selfsubjectreviews')) return { status: { userInfo: { username: 'build' } } };
  if (request.method === 'DELETE') return {};
  if (!body)
    return /\/namespaces\/[^/]+\/[^/]+$/.test(path) ? { metadata: {}, items: [] } : objects.get(path);
  const sent = JSON.parse(body) as KubeObject;
  // A patch names only what changes.
  const known = objects.get(path) as KubeObject | undefined;
  const metadata = { ...known?.metadata, ...sent.metadata, uid: 'uid', generation: 1, resourceVersion: '2' };
  const stored = { ...known, ...sent, metadata };
  objects.set(request.method === 'POST' ? `${path}/${sent.metadata.name}` : path, stored);
  return stored;
}

/** Returns the server's URL. The server does not keep the process alive. */
export async function startEchoServer(): Promise<string> {
  const objects = new Map<string, object>();
  const server = createServer((request, response) => {
    void answer(request, objects).then((object) => {
      const absent = { message: 'not found', reason: 'NotFound', details: { name: 'it' } };
      response.writeHead(object ? 200 : 404).end(JSON.stringify(object ?? absent));
    });
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
