import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/run-folder.ts';
import { download } from './download.ts';

test('a download is kept only if it matches the published checksum', async ({ onTestFinished }) => {
  const pages = {
    '/good': 'program',
    '/bad': 'changed',
    '/sums': createHash('sha256').update('program').digest('hex'),
  };
  const server = createServer(({ url }, response) =>
    response.writeHead(url! in pages ? 200 : 404).end(pages[url!]),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const path = join(await scratchFolder(), 'program');

  await expect(download(`${site}/bad`, `${site}/sums`, path)).rejects.toThrow('does not match its checksum');
  await expect(download(`${site}/gone`, `${site}/sums`, path)).rejects.toThrow('HTTP 404');
  expect(existsSync(path)).toBe(false);
  await download(`${site}/good`, `${site}/sums`, path);
  expect(readFileSync(path, 'utf8')).toBe('program');
});
