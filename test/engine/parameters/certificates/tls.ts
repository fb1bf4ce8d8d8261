// What the certificate tests share: a real TLS handshake in memory, and certificates that OpenSSL makes.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Duplex, PassThrough } from 'node:stream';
import { connect, createServer } from 'node:tls';
import { promisify } from 'node:util';
import { execFile } from 'node:child_process';

export const DAY = 86_400_000;

/** Resolves with 'ok' if each side verifies the other, and otherwise with the reason. */
export async function handshake(server, client, host = 'db.test') {
  const [up, down] = [new PassThrough(), new PassThrough()];
  const ends = [Duplex.from({ readable: up, writable: down }), Duplex.from({ readable: down, writable: up })];
  for (const end of ends) end.on('error', () => {});
  const listener = createServer({ ...server, requestCert: true, rejectUnauthorized: false });
  const accepted = once(listener, 'secureConnection');
  listener.emit('connection', ends[0]);
  const socket = connect({ ...client, socket: ends[1], host, rejectUnauthorized: false }).on(
    'error',
    () => {},
  );
  const [[peer]] = await Promise.all([accepted, once(socket, 'secureConnect')]);
  const verdict = String(socket.authorizationError ?? peer.authorizationError ?? 'ok');
  peer.on('error', () => {}).destroy();
  socket.destroy();
  return verdict;
}

export async function openssl(folder: string, words: string) {
  return (await promisify(execFile)('openssl', words.split(' '), { cwd: folder })).stdout;
}

/** Writes NAME.key and NAME.crt, signed by `issuer` or else by itself, and returns their texts. */
export async function opensslCertificate(
  folder: string,
  name: string,
  { issuer = '', isCa = false, key = 'ec -pkeyopt ec_paramgen_curve:prime256v1' } = {},
) {
  const signer = issuer && ` -CA ${issuer}.crt -CAkey ${issuer}.key`;
  const extensions = isCa
    ? '-addext basicConstraints=critical,CA:TRUE -addext keyUsage=keyCertSign'
    : '-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:db.test';
  await openssl(
    folder,
    `req -x509 -days 30 -newkey ${key} -nodes -keyout ${name}.key -out ${name}.crt -subj /O=Example/CN=${name} ${extensions}${signer}`,
  );
  const [cert, privateKey] = await Promise.all(
    ['crt', 'key'].map((end) => readFile(join(folder, `${name}.${end}`), 'utf8')),
  );
  return { cert, key: privateKey };
}
