// A minimal API server that stores what it is sent, so that the build can run an install to fill the code
// cache. A cache that covers only rendering, or one that covers all code, makes a small install about a tenth
// slower.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { KubeObject } from '../engine/api/kube-object.ts';

/** A slow install opens its watches, and would take an object that their list lacks for deleted. */
function list(path: string, objects: Map<string, object>): object {
  const items = [...objects].filter(([key]) => key.startsWith(`${path}/`)).map(([, object]) => object);
  return { metadata: { resourceVersion: '1' }, items };
}

async function answer(request: IncomingMessage, objects: Map<string, object>): Promise<object | undefined> {
  const path = (request.url ?? '').replace(/(\/status)?(\?.*)?$/, '');
  const body = await text(request);
  if (path === '/version') return { gitVersion: 'v1.34.0' };
  if (path.endsWith('/selfsubjectreviews')) return { status: { userInfo: { username: 'build' } } };
  if (request.method === 'DELETE') return {};
  if (!body) return /\/namespaces\/[^/]+\/[^/]+$/.test(path) ? list(path, objects) : objects.get(path);
  const sent = JSON.parse(body) as KubeObject;
  // A patch names only what changes.
  const known = objects.get(path) as KubeObject | undefined;
  const resourceVersion = String(Number(known?.metadata.resourceVersion ?? 1) + 1);
  const metadata = { ...known?.metadata, ...sent.metadata, uid: 'uid', generation: 1, resourceVersion };
  const stored = { ...known, ...sent, metadata };
  objects.set(request.method === 'POST' ? `${path}/${sent.metadata.name}` : path, stored);
  return stored;
}

/** Returns the server's URL. The server does not keep the process alive. */
export async function startEchoServer(): Promise<string> {
  const objects = new Map<string, object>();
  const server = createServer((request, response) => {
    // Only the install writes, so a watch has nothing to tell it.
    if (request.url?.includes('watch=true')) return response.flushHeaders();
    void answer(request, objects).then((object) => {
      const absent = { message: 'not found', reason: 'NotFound', details: { name: 'it' } };
      response.writeHead(object ? 200 : 404).end(JSON.stringify(object ?? absent));
    });
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
