// The certificates that are trusted where no CA is named: the system's, as kubectl finds them, and Node's own.
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';

// Debian, Fedora, openSUSE, RHEL, and Alpine with the BSDs and macOS.
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g;

/** As PEM, one by one: OpenSSL reads no further in a text than to its first broken certificate. */
export function trustedCertificates(env = process.env): string[] {
  const bundles = env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : BUNDLES;
  const folders = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : FOLDERS;
  const files = [...bundles, ...folders.flatMap(filesIn), env.NODE_EXTRA_CA_CERTS ?? []].flat();
  const texts = [...files.map(textOf), ...keychain(), ...tls.rootCertificates];
  // Most are there several times, and parsing is what takes the time.
  const distinct = new Map<string, string>();
  for (const text of texts) {
    for (const [pem, body = ''] of text.matchAll(CERTIFICATE)) distinct.set(body.replaceAll(/\s/g, ''), pem);
  }
  return [...distinct.values()];
}

/** macOS and Windows keep theirs in no file. Node can read them from 22.15 on. */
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
