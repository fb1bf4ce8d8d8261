import { expect, test } from 'vitest';
import { parsePackage } from '../../../engine/package/parse.ts';
import { packArchive, sha256Of } from '../../../engine/sources/archive/tgz.ts';
import { parsePackageUrl } from '../../../engine/sources/archive/download.ts';
import { checkPrivacy, nextUrl } from '../../../engine/sources/http.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { kplan } from '../../support/cli.ts';
import { writePackage } from '../../support/package-folder.ts';
import { packageFiles, parentOf } from '../package/fixture.ts';
import { basic, serve } from './servers.ts';

const archive = await packArchive(packageFiles());
const { digest } = parsePackage(packageFiles());

test('a URL loads, also as a child, unless its checksum is another', async (context) => {
  const { url } = await serve(context, (_request, response) => response.end(archive));
  const pinned = `${url}/a.tgz#sha256=${sha256Of(archive)}`;
  expect((await loadPackage(`${url}/a.tgz`)).digest).toBe(digest);
  expect(
    (await loadPackage(await writePackage(context, parentOf(pinned)))).children.get(pinned)?.digest,
  ).toBe(digest);
  await expect(loadPackage(`${url}/a.tgz#sha256=${'0'.repeat(64)}`)).rejects.toThrow(
    `has the checksum ${sha256Of(archive)}, not 000`,
  );
  await expect(loadPackage(`${url}/a.tgz#sha265=${sha256Of(archive)}`)).rejects.toThrow(
    'write the checksum as',
  );
});

test('a password follows a redirect within its server, and not to another', async (context) => {
  const other = await serve(context, (_request, response) => response.end(archive));
  const first = await serve(context, ({ url }, response) =>
    response.writeHead(302, { location: url === '/a' ? '/b' : other.url }).end(),
  );
  expect((await loadPackage(`http://ada:open%3Asesame@${first.host}/a`)).digest).toBe(digest);
  expect(first.authorizations).toEqual([`Basic ${basic}`, `Basic ${basic}`]);
  expect(other.authorizations).toEqual([undefined]);
});

test.for([
  ['/missing', /404 Not Found/],
  ['/loop', /redirects more than 10 times/],
  ['/huge', /larger than 32 MiB/],
  ['/cut', /failed: (aborted|socket hang up|read ECONNRESET)/],
  ['/page', /a web page/],
] as const)('%s is a clear error that shows no secret', async ([path, message], context) => {
  const { host } = await serve(context, (_request, response) => {
    if (path === '/missing') response.writeHead(404).end();
    else if (path === '/loop') response.writeHead(307, { location: '/loop' }).end();
    else if (path === '/cut')
      response.writeHead(200, { 'content-length': 999 }).write('x', () => response.destroy());
    else response.end(path === '/huge' ? Buffer.alloc(33 * 2 ** 20) : '<html>');
  });
  const error = await loadPackage(`http://ada:hidden@${host}${path}?signature=hidden`).catch(
    (thrown: unknown) => thrown,
  );
  expect(error).toMatchObject({ name: 'InputError', message: expect.stringMatching(message) });
  expect(error.message).not.toContain('hidden');
});

test('verify does not print the password or the query of a URL', async (context) => {
  const { host } = await serve(context, (_request, response) => response.end(archive));
  const { stdout } = await kplan(['package', 'verify', `http://ada:hidden@${host}/a.tgz?signature=hidden`]);
  expect(stdout).toBe(`http://${host}/a.tgz: no errors, no warnings\n`);
});

test('a server without TLS is named as that', async (context) => {
  const { host } = await serve(context, (_request, response) => response.end(archive));
  await expect(loadPackage(`https://${host}/a.tgz`)).rejects.toThrow('does not speak TLS');
});

test('plain HTTP off this machine needs a checksum, and never carries credentials', () => {
  const pin = `#sha256=${'0'.repeat(64)}`;
  const check = (url: string) => () => checkPrivacy(parsePackageUrl(url).request);
  expect(check('http://files.invalid/a.tgz')).toThrow('add #sha256=');
  expect(check(`http://files.invalid/a.tgz${pin}`)).not.toThrow();
  expect(check('https://ada:x@files.invalid/a.tgz')).not.toThrow();
  for (const host of ['files.invalid', 'localhost.invalid', '127.0.0.1.invalid'])
    expect(check(`http://ada:x@${host}/a.tgz${pin}`)).toThrow('never sent over plain HTTP');
  expect(() => checkPrivacy({ url: new URL('http://files.invalid'), secretBody: true })).toThrow(
    'never sent',
  );
});

test.for([
  ['http://other.invalid/', /plain HTTP/],
  ['https://localhost/', /on this machine/],
  ['file:///a.tgz', /not an HTTP URL/],
] as const)('an HTTPS server may not send us to %s', ([location, message]) => {
  expect(() => nextUrl(new URL('https://files.invalid/'), location)).toThrow(message);
});
