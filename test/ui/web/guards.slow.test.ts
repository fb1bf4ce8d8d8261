// The guards of kplan ui, as a real browser meets them.
import { readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { launchBrowser, openPage } from '../../support/browser.ts';
import { cliPath, ensureInitialized, startCli } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { testKubeconfig } from '../../support/kubeconfig.ts';
import { scratchFolder } from '../../support/run-folder.ts';
import { startUi } from '../../support/ui.ts';
import { listen } from '../listen.ts';
import { reads } from './visit.ts';

test('only the page of kplan ui gets the token and the data', async (context) => {
  const kubeconfig = testKubeconfig();
  await ensureInitialized(kubeconfig);
  const folder = await scratchFolder();
  const opener = join(folder, 'opener');
  await writeFile(opener, `#!/bin/sh\necho "$@" > ${folder}/arguments\n`, { mode: 0o755 });
  const server = startCli(await cliPath(), ['ui', '--kubeconfig', kubeconfig], { env: { BROWSER: opener } });
  context.onTestFinished(() => server.kill('SIGKILL'));
  const [, origin, token] = await server.waitFor(/(http:\S+)\/\?token=(\S+)\n/);
  const cookies: (string | undefined)[] = [];
  const other = await listen((request, response) => {
    cookies.push(request.headers.cookie);
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end('<!doctype html><title>Another port</title>');
  });
  context.onTestFinished(other.close);
  const browser = await launchBrowser();
  context.onTestFinished(() => browser.close());
  const { page, problems } = await openPage(browser);
  const showsData = (shown = page) => reads(shown.getByRole('status', { name: 'Connection' }), /^Live$/);

  // The browser gets a private file, and not the token.
  const file = await eventually(
    async () => /^(.+)\n$/.exec(await readFile(join(folder, 'arguments'), 'utf8'))![1],
  );
  expect(file).not.toContain(token);
  expect([(await stat(file)).mode & 0o77, (await stat(dirname(file))).mode & 0o77]).toEqual([0, 0]);
  await page.goto(`file://${file}`, { waitUntil: 'commit' });
  await showsData();
  expect(page.url()).toBe(`${origin}/`);

  // A reload, a new tab and a link with a wrong token all leave the good one in place.
  await page.reload();
  await showsData();
  const tab = await page.context().newPage();
  await tab.goto(`${origin}/instances/shop/db`);
  await showsData(tab);
  expect(problems).toEqual([`request: file://${file}`]);
  await tab.goto(`${origin}/?token=wrong`);
  await tab.getByText('new for each start').first().waitFor();
  await tab.goto(origin);
  await showsData(tab);

  // The server passes nothing on to the API, and it does not answer under another name for the same address.
  const proxied = await page.evaluate(
    async (given) =>
      (await fetch('/api/v1/namespaces', { headers: { authorization: `Bearer ${given}` } })).status,
    token,
  );
  expect(proxied).toBe(404);
  const renamed = await tab.goto(`http://other.localhost:${new URL(origin).port}/?token=${token}`);
  expect(renamed.status()).toBe(403);

  // The page can neither make markup nor reach another server.
  const refused = await page.evaluate(async (elsewhere) => {
    const attempts = [
      () => (document.body.innerHTML = '<b>text</b>'),
      () => fetch(elsewhere, { mode: 'no-cors' }),
    ];
    return (await Promise.allSettled(attempts.map(async (attempt) => attempt()))).map(({ status }) => status);
  }, other.origin);
  expect([refused, cookies]).toEqual([['rejected', 'rejected'], []]);

  // A page on another port gets no token, and even with one it can neither read, listen nor frame.
  await tab.goto(other.origin);
  const seen = await tab.evaluate(
    async ([target, given]) => {
      const socket = new WebSocket(`${target.replace('http', 'ws')}/api/stream?topic=instances`, [
        'kplan',
        given,
      ]);
      const stream = new Promise((resolve) => (socket.onopen = socket.onerror = ({ type }) => resolve(type)));
      const frame = Object.assign(document.createElement('iframe'), { src: `${target}/?token=${given}` });
      await new Promise((resolve) => document.body.appendChild(frame).addEventListener('load', resolve));
      const read = await fetch(`${target}/api/session`, {
        headers: { authorization: `Bearer ${given}` },
      }).catch(() => 'refused');
      return { stored: localStorage.length, cookie: document.cookie, read, stream: await stream };
    },
    [origin, token],
  );
  expect(seen).toEqual({ stored: 0, cookie: '', read: 'refused', stream: 'error' });
  expect(await tab.frames()[1].locator('#app').count()).toBe(0);
  expect(new Set(cookies)).toEqual(new Set([undefined]));

  server.kill('SIGINT');
  expect((await server.done).code).toBe(0);
  await expect(stat(file)).rejects.toThrow('ENOENT');

  // The next server on this port may serve another cluster, so an open page does not take its token.
  const next = await startUi(context, { port: new URL(origin).port });
  await tab.goto(next.url);
  await showsData(tab);
  await page.waitForRequest('**/api/session');
  expect((await page.waitForResponse('**/api/session')).status()).toBe(401);
  await reads(page.getByRole('alert'), 'This page needs a valid token');
  await page.reload();
  await showsData();
});
