// Finds the certificates to trust when no CA is configured: the system's, as kubectl finds them, and Node's
// own.
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';

// These are the paths on Debian, Fedora, openSUSE and RHEL. The last is for Alpine, the BSDs and macOS.
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g;

/** Returns one PEM text for each certificate, because OpenSSL stops reading a text at the first broken one. */
export function trustedCertificates(env = process.env): string[] {
  const bundles = env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : BUNDLES;
  const folders = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : FOLDERS;
  const files = [...bundles, ...folders.flatMap(filesIn), env.NODE_EXTRA_CA_CERTS ?? []].flat();
  const texts = [...files.map(textOf), ...keychain(), ...tls.rootCertificates];
  // Most certificates appear several times, and parsing them is slow.
  const distinct = new Map<string, string>();
  for (const text of texts) {
    for (const [pem, body = ''] of text.matchAll(CERTIFICATE)) distinct.set(body.replaceAll(/\s/g, ''), pem);
  }
  return [...distinct.values()];
}

/** macOS and Windows do not keep their certificates in files. Node 22.15 and later can read them. */
function keychain(): string[] {
  const { getCACertificates } = tls as { getCACertificates?: (store: string) => string[] };
  return ['darwin', 'win32'].includes(process.platform) ? (getCACertificates?.('system') ?? []) : [];
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function textOf(file: string): string {
  try {
    return readFileSync(file, 'latin1');
  } catch {
    return '';
  }
}
