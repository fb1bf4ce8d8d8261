import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '../cluster/command.ts';

interface Certificate {
  cert: string;
  key: string;
}

/** Without an issuer, a CA. */
export async function makeCertificate(subject: string, issuer?: Certificate, hosts: string[] = []) {
  const cwd = await mkdtemp(join(tmpdir(), 'kplan-certificate-'));
  const script = `printf %s "$CERT" >ca.crt; printf %s "$KEY" >ca.key
    openssl req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key -out cert "$@"`;
  const options = [
    ['-subj', `/CN=${subject}`],
    issuer ? ['-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'] : [],
    hosts.length > 0 ? ['-addext', `subjectAltName=${hosts.map((host) => `DNS:${host}`).join(',')}`] : [],
  ];
  try {
    const env = { CERT: issuer?.cert ?? '', KEY: issuer?.key ?? '' };
    await run(['sh', '-c', script, 'openssl', ...options.flat()], { cwd, env });
    return { cert: await readFile(join(cwd, 'cert'), 'utf8'), key: await readFile(join(cwd, 'key'), 'utf8') };
  } finally {
    await rm(cwd, { recursive: true });
  }
}

/** `openssl req` makes none that has expired, so this signs one again. */
export async function expired({ cert, key }: Certificate) {
  const cwd = await mkdtemp(join(tmpdir(), 'kplan-certificate-'));
  const script = 'printf %s "$KEY" >key; printf %s "$CERT" | openssl x509 -key key -days -1';
  try {
    return { cert: await run(['sh', '-c', script], { cwd, env: { CERT: cert, KEY: key } }), key };
  } finally {
    await rm(cwd, { recursive: true });
  }
}
