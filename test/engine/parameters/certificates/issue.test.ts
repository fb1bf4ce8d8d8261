import { createPrivateKey, X509Certificate } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { offlineScope } from '../../../../engine/package/offline-scope.ts';
import { parsePackage } from '../../../../engine/package/parse.ts';
import { issueCa } from '../../../../engine/parameters/certificates/issue.ts';
import { fits, leafRequestOf } from '../../../../engine/parameters/certificates/requests.ts';
import { resolveCa, resolveLeaf } from '../../../../engine/parameters/certificates/resolve.ts';
import { authorityOf } from '../../../../engine/parameters/certificates/stages.ts';
import { scratchFolder } from '../../../support/run-folder.ts';
import { packageFiles } from '../../package/fixture.ts';
import { DAY, handshake, openssl, opensslCertificate } from './tls.ts';

const caRequest = { title: 'test', validFor: 3650 * DAY, grace: 0, keyAlgorithm: 'ecdsa' } as const;

function known(more = {}) {
  const nothing = { current: undefined, previous: undefined, status: undefined, given: undefined };
  return { name: 'TLS', ...nothing, isAskedFor: false, isRolledOut: true, now: Date.now(), ...more };
}

function requestOf(certificate: object, params = {}) {
  const parameters = [
    { name: 'CA', generate: { ca: {} } },
    { name: 'TLS', generate: { certificate: { issuer: 'CA', ...certificate } } },
    { name: 'N', type: 'integer', default: 2 },
    { name: 'EXTRA', type: 'array', default: [] },
  ];
  const pkg = parsePackage(packageFiles({ parameters }));
  return leafRequestOf(pkg.parameters[1], pkg, offlineScope(pkg, { params }));
}

async function leaf(certificate: object, issuer, more = {}) {
  return (await resolveLeaf(() => ({ request: requestOf(certificate), issuer }), known(more))).value;
}

const newCa = async (more = {}) => authorityOf(await issueCa({ ...caRequest, ...more }, Date.now()));
const db = { names: ['db.test'] };

describe('a generated certificate', () => {
  test.each(['ecdsa', 'rsa'])("with an %s key passes OpenSSL's strict checks", async (keyAlgorithm) => {
    const { cert, key, ca } = await leaf({ ...db, keyAlgorithm }, await newCa({ keyAlgorithm }));
    const folder = await scratchFolder();
    for (const [name, text] of Object.entries({ cert, key, ca })) await writeFile(join(folder, name), text);
    const slowClock = `-attime ${Math.floor(Date.now() / 1000) - 1800}`;
    for (const purpose of ['sslserver', 'sslclient']) {
      const words = `verify -x509_strict -auth_level 2 ${slowClock} -purpose ${purpose} -CAfile ca cert`;
      expect(await openssl(folder, words)).toBe('cert: OK\n');
    }
    expect(key).toMatch(/^-----BEGIN PRIVATE KEY-----\n/);
    expect(new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))).toBe(true);
  });

  test('is valid for its names and addresses, and for no others', async () => {
    const value = await leaf(
      { names: ['*.Pods.test 10.0.0.1', 'FD00:0::1', '::ffff:1.2.3.4'] },
      await newCa(),
    );
    expect(await handshake(value, value, 'db-0.pods.test')).toBe('ok');
    expect(await handshake(value, value, 'other.test')).toBe('ERR_TLS_CERT_ALTNAME_INVALID');
    const certificate = new X509Certificate(value.cert);
    const addresses = ['10.0.0.1', 'fd00::1', '::ffff:1.2.3.4', '10.0.0.2'];
    expect(addresses.filter((each) => certificate.checkIP(each))).toEqual(addresses.slice(0, 3));
  });

  test.each(['alice', '#0c01', 'a,OU=admins+x\\41 "é"'])(
    'for the client %s keeps that name, and serves nothing',
    async (commonName) => {
      const issuer = await newCa();
      const [server, client] = [await leaf(db, issuer), await leaf({ commonName }, issuer)];
      expect({ ...new X509Certificate(client.cert).toLegacyObject().subject }).toEqual({ CN: commonName });
      expect(fits(client.cert, requestOf({ commonName }))).toBe(true);
      expect([await handshake(server, client), await handshake(client, server)]).toEqual([
        'ok',
        'INVALID_PURPOSE',
      ]);
    },
  );

  test('is kept until it lacks a name, or differs from what is asked for', async () => {
    const pods = {
      names: ['{{#each (range params.N)}}db-{{this}}.test {{/each}}', '{{params.EXTRA}}', 'fd00::1'],
    };
    const { cert } = await leaf(pods, await newCa());
    const fitsWith = (more: object, params = {}) => fits(cert, requestOf({ ...pods, ...more }, params));
    expect([fitsWith({}), fitsWith({}, { N: 1 })]).toEqual([true, true]);
    expect([fitsWith({}, { N: 3 }), fitsWith({}, { EXTRA: ['x.test'] })]).toEqual([false, false]);
    const changes = [
      { commonName: 'x' },
      { usages: ['server'] },
      { validFor: '1d' },
      { keyAlgorithm: 'rsa' },
    ];
    expect(changes.map((more) => fitsWith(more))).toEqual([false, false, false, false]);
  });

  test.each([
    [243, true, false],
    [244, true, true],
    [364, false, false],
    [366, false, true],
  ])('after %i days, rolled out: %s, is renewed: %s', async (days, isRolledOut, isRenewed) => {
    const issuer = await newCa();
    const current = await leaf(db, issuer);
    const next = await leaf(db, issuer, {
      current,
      previous: current,
      isRolledOut,
      now: Date.now() + days * DAY,
    });
    expect(next.key !== current.key).toBe(isRenewed);
  });

  test.each([
    ...['db_1.test', 'a.*.test', '*', 'db.test.', 'https://db', '10.0.0.256', 'é.test', 'fe80::1%eth0'].map(
      (name) => [{ names: [name] }, 'is neither a DNS name nor an IP address'],
    ),
    [{ names: ['{{params.EXTRA}}'] }, 'needs at least one name'],
    [{ names: ['{{#each (range 501)}}p{{this}} {{/each}}'] }, 'the limit is 500'],
    [{ commonName: 'x'.repeat(65) }, 'commonName must have 1 to 64'],
    [{ ...db, validFor: '{{params.N}}' }, 'validFor must be a duration'],
  ] as [object, string][])('is refused for %j', (certificate, problem) => {
    expect(() => requestOf(certificate)).toThrow(problem);
  });
});

describe('a certificate that the user gives', () => {
  const made: Record<string, { cert: string; key: string }> = {};
  beforeAll(async () => {
    const folder = await scratchFolder();
    const all = {
      root: { isCa: true },
      middle: { isCa: true, issuer: 'root', key: 'ec -pkeyopt ec_paramgen_curve:secp384r1' },
      server: { issuer: 'middle' },
      edwards: { isCa: true, key: 'ed25519' },
    };
    for (const [name, options] of Object.entries(all))
      made[name] = await opensslCertificate(folder, name, options);
  });
  /** Joins parts such as `server.key`. */
  const text = (parts: string) =>
    parts
      .split(' ')
      .map((part) => made[part.split('.')[0]][part.split('.')[1]])
      .join('');
  const givenLeaf = async (given: string, more = {}) =>
    (await resolveLeaf(() => expect.unreachable(), known({ given, ...more }))).value;
  const whole = 'root.cert server.cert server.key middle.cert';

  test('is sorted into its chain, its key and its CA', async () => {
    const value = await givenLeaf(text(whole).replaceAll('\n', '\r\n'));
    expect(value).toEqual({
      cert: text('server.cert middle.cert'),
      key: made.server.key,
      ca: made.root.cert,
    });
    expect(await handshake(value, value)).toBe('ok');
    expect((await givenLeaf(text('server.key server.cert middle.cert'))).ca).toBe(made.middle.cert);
  });

  test('has its key converted to PKCS#8', async () => {
    const sec1 = createPrivateKey(made.root.key).export({ type: 'sec1', format: 'pem' }).toString();
    expect((await givenLeaf(sec1 + made.root.cert)).key).toBe(made.root.key);
  });

  test.each([
    ['server.cert middle.cert', 0, 'it has no private key'],
    ['server.key', 0, 'no certificate'],
    ['root.key server.cert middle.cert', 0, 'its key does not match its certificate'],
    ['server.key server.cert root.cert', 0, 'the certificate of its issuer is missing'],
    [whole, 31, 'its certificate expired on'],
    [whole, -1, 'its certificate is not valid before'],
  ])('is refused as %s on day %i', async (parts, days, problem) => {
    await expect(givenLeaf(text(parts), { now: Date.now() + days * DAY })).rejects.toThrow(problem);
  });

  test('blocks no other change once it has expired in use', async () => {
    const current = await givenLeaf(text(whole));
    const later = { current, previous: current, now: Date.now() + 31 * DAY };
    expect(await givenLeaf(text(whole), later)).toEqual(current);
  });

  test('may be an intermediate CA, from which kplan issues', async () => {
    const givenCa = async (parts: string) =>
      (await resolveCa(caRequest, known({ given: text(parts) }))).value;
    const value = await leaf(db, await givenCa('middle.key middle.cert root.cert'));
    expect([value.ca, await handshake(value, value)]).toEqual([made.root.cert, 'ok']);
    await expect(givenCa(whole)).rejects.toThrow('not that of a CA');
    await expect(givenCa('edwards.key edwards.cert')).rejects.toThrow("a CA's key must be RSA, or ECDSA");
  });
});
