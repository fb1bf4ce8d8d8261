// The guards of kplan ui, over HTTP. Its cluster is a stand-in that only records what reaches it.
import { readFile, writeFile } from 'node:fs/promises';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { kplan } from '../../support/cli.ts';
import { scratchFolder } from '../../support/run-folder.ts';
import { launchUi, type TestUi } from '../../support/ui.ts';
import { listen } from '../listen.ts';

const reached: string[] = [];
let cluster, kubeconfig: string, ui: TestUi, viewer: TestUi;

beforeAll(async () => {
  cluster = await listen((request, response) => {
    reached.push(request.url!);
    response.writeHead(404).end();
  });
  kubeconfig = join(await scratchFolder(), 'kubeconfig');
  const config = {
    'current-context': 'stand-in',
    clusters: [{ name: 'stand-in', cluster: { server: cluster.origin } }],
    contexts: [{ name: 'stand-in', context: { cluster: 'stand-in' } }],
  };
  await writeFile(kubeconfig, JSON.stringify(config));
  [ui, viewer] = await Promise.all([launchUi({ kubeconfig }), launchUi({ kubeconfig, readOnly: true })]);
}, 300_000);

afterAll(async () => {
  await Promise.all([ui.stop(), viewer.stop()]);
  cluster.close();
});

/** Unlike fetch, this sends the path and the Host header as they are given. It always connects to our own server. */
function send(
  path: string,
  { headers = {}, body, server = ui }: { headers?; body?: string; server?: TestUi } = {},
) {
  const { hostname, port } = new URL(server.origin);
  const all = { authorization: `Bearer ${server.token}`, 'content-type': 'application/json', ...headers };
  const given = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  return new Promise<{ status: number; headers; text: string }>((resolve, reject) => {
    httpRequest({
      hostname,
      port,
      path,
      headers: given,
      method: body === undefined ? 'GET' : 'POST',
      agent: false,
    })
      .on('error', reject)
      .on('upgrade', (response, socket) => {
        socket.destroy();
        resolve({ status: 101, headers: response.headers, text: '' });
      })
      .on('response', (response) => {
        const answer = (chunks: Buffer[]) =>
          resolve({ status: response.statusCode!, headers: response.headers, text: chunks.join('') });
        response.toArray().then(answer, reject);
      })
      .end(body);
  });
}

const TRIGGER = { action: 'trigger', namespace: 'shop', instance: 'guarded', plan: 'backup', args: {} };

/** Makes each kind of request for data or action, with this token and these headers. */
async function statusesWith(token: string | undefined, more = {}) {
  const headers = { authorization: token && `Bearer ${token}`, ...more };
  const upgrade = {
    connection: 'upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': '13',
    'sec-websocket-key': Buffer.alloc(16).toString('base64'),
    'sec-websocket-protocol': token ? `kplan, ${token}` : 'kplan',
  };
  const answers = await Promise.all([
    send('/api/session', { headers }),
    send('/api/preview', { headers, body: JSON.stringify(TRIGGER) }),
    send('/api/confirm', { headers, body: '{"id": "a"}' }),
    send('/api/stream?topic=instance&namespace=shop&instance=guarded', {
      headers: { ...headers, ...upgrade },
    }),
  ]);
  return answers.map(({ status }) => status);
}

test('it prints one address, with a token of its own, and listens on loopback only', async () => {
  expect(ui.server.output().match(/http:\S+/g)).toEqual([ui.url]);
  expect(ui.token).toMatch(/^[\w-]{43}$/);
  expect(viewer.token).not.toBe(ui.token);
  const port = Number(new URL(ui.origin).port).toString(16).toUpperCase().padStart(4, '0');
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'utf8').catch(() => '')),
  );
  const listening = [...tables.join('').matchAll(new RegExp(` (\\w+):${port} 0+:0000 0A`, 'g'))];
  expect(listening.map(([, address]) => address)).toEqual(['0100007F']);
});

test('a request with the wrong token, Host or Origin is refused before it reaches the cluster', async () => {
  const { port } = new URL(ui.origin);
  for (const token of [undefined, 'a', viewer.token, ui.token.slice(0, -1), `${ui.token}a`])
    expect(await statusesWith(token), token).toEqual([401, 401, 401, 401]);
  expect(
    (await send(`/api/session?token=${ui.token}`, { headers: { authorization: undefined } })).status,
  ).toBe(401);
  const foreign = [
    { host: `site.test:${port}` },
    { host: `127.0.0.1.site.test:${port}` },
    { host: new URL(viewer.origin).host },
    { host: `site.test:${port}`, origin: `http://site.test:${port}` },
    { origin: 'http://site.test' },
    { origin: viewer.origin },
    { origin: 'null' },
  ];
  for (const headers of foreign) {
    expect(await statusesWith(ui.token, headers), JSON.stringify(headers)).toEqual([403, 403, 403, 403]);
    expect((await send('/', { headers })).status).toBe(403);
  }
  expect(reached.filter((url) => url.includes('guarded'))).toEqual([]);

  // The same requests pass the guards when they are the page's own.
  expect(await statusesWith(ui.token, { origin: ui.origin })).toEqual([200, 502, 409, 101]);
  expect(reached.filter((url) => url.includes('guarded'))).not.toEqual([]);
  expect((await send('/api/session', { headers: { host: `localhost:${port}` } })).status).toBe(200);
});

test('it is no proxy and no file server, and it checks names and bodies', async () => {
  for (const path of [
    '/api/v1/secrets',
    '/apis/kplan.dev/v1/unasked',
    '/assets/../program.js',
    '/assets/%2e%2e/program.js',
    `${cluster.origin}/unasked`,
  ])
    expect((await send(path)).status, path).toBe(404);
  expect((await send('/../program.js')).text).toBe((await send('/')).text);
  const wrong = [
    { namespace: '../unasked' },
    { instance: 'unasked/status' },
    { instance: 'unasked?watch=1' },
    { instance: ['unasked'] },
    { instance: 'unasked', plan: '--local' },
    { instance: 'unasked', args: { 'A=B': 'c' } },
    { instance: 'unasked', args: { A: { valueFrom: {} } } },
    { instance: 'unasked', action: 'uninstall' },
    { instance: 'unasked', action: 'cancel' },
  ];
  for (const fields of wrong)
    expect(await ui.preview({ ...TRIGGER, ...fields }), JSON.stringify(fields)).toMatchObject({
      status: 400,
      kind: 'input',
    });
  const broken = await send('/api/preview', { body: '{"PASSWORD": hunter2}' });
  expect([broken.status, broken.text.includes('hunter2')]).toEqual([400, false]);
  const body = JSON.stringify({ ...TRIGGER, instance: 'unasked' });
  expect((await send('/api/preview', { body, headers: { 'content-type': 'text/plain' } })).status).toBe(415);
  for (const more of [{}, { 'transfer-encoding': 'chunked' }]) {
    const headers = { connection: 'keep-alive', ...more };
    expect((await send('/api/preview', { body: body.padEnd(2 ** 20 + 1), headers })).status).toBe(413);
  }
  expect((await send('/api/preview')).status).toBe(405);
  const stream = ui.stream({ topic: 'instance', namespace: 'shop', instance: 'unasked/status' });
  await stream.when((view) => expect(view).toBeNull());
  expect(reached.filter((url) => /unasked|secrets/.test(url))).toEqual([]);
});

test('--read-only is enforced by the server', async () => {
  const refusal = { status: 403, kind: 'readOnly' };
  expect(await viewer.preview(TRIGGER)).toMatchObject(refusal);
  expect(await viewer.confirm({ id: 'a' })).toMatchObject(refusal);
  expect(JSON.parse((await send('/api/session', { server: viewer })).text)).toMatchObject({
    readOnly: true,
    context: 'stand-in',
  });
});

test('every answer has the safety headers, and none sets a cookie', async () => {
  for (const path of [`/?token=${ui.token}`, '/assets/app.js', '/api/session', '/api/absent']) {
    const { headers, text } = await send(path);
    expect(headers, path).toMatchObject({
      'content-security-policy': expect.stringMatching(/^default-src 'none'; (?!.*(unsafe|\*|http))/),
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'no-referrer',
      'cache-control': 'no-store',
    });
    expect(Object.keys(headers).filter((name) => /cookie|access-control/.test(name))).toEqual([]);
    expect(text).not.toContain(ui.token);
  }
});

test('a port that is in use is a clear error', async () => {
  const { port } = new URL(ui.origin);
  const { code, output } = await kplan(['ui', '--no-open', '--port', port, '--kubeconfig', kubeconfig]);
  expect([code, output]).toEqual([2, expect.stringContaining(`cannot listen on port ${port}: it is in use`)]);
});
