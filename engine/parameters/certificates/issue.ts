// Makes keys and signs certificates. It is the only module that needs the X.509 library, and is loaded on demand.
// The library finds its parts through this polyfill, which must be loaded first.
import 'reflect-metadata';
import { createPrivateKey, KeyObject, randomBytes, webcrypto, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import { BACKDATING, type Credential, firstIn } from './pem.ts';
import type { CaRequest, LeafRequest } from './requests.ts';

const RSA = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
const KEY_ALGORITHMS = {
  ecdsa: { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' },
  rsa: { ...RSA, modulusLength: 2048, publicExponent: new Uint8Array([1, 0, 1]) },
};
const { digitalSignature, keyEncipherment, keyCertSign, cRLSign } = x509.KeyUsageFlags;

/** The explicit string type keeps the library from reading `#` or `\` in a name as an escape. */
function subjectOf(commonName: string): x509.Name {
  return new x509.Name([{ CN: [{ utf8String: commonName }] }]);
}

function period(validFor: number, now: number): { notBefore: Date; notAfter: Date } {
  const second = now - (now % 1000);
  return { notBefore: new Date(second - BACKDATING), notAfter: new Date(second + validFor) };
}

function pemOf(certificate: x509.X509Certificate, key: webcrypto.CryptoKey): Omit<Credential, 'ca'> {
  return {
    cert: new X509Certificate(Buffer.from(certificate.rawData)).toString(),
    key: KeyObject.from(key).export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

export async function issueCa(
  { title, validFor, keyAlgorithm }: CaRequest,
  now: number,
): Promise<Credential> {
  const algorithm = KEY_ALGORITHMS[keyAlgorithm];
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    // Some clients choose among the CAs of a bundle by subject alone, so each CA has its own.
    name: subjectOf(`${title.slice(0, 55)} ${randomBytes(4).toString('hex')}`),
    ...period(validFor, now),
    keys,
    signingAlgorithm: algorithm,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(digitalSignature | keyCertSign | cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  const pair = pemOf(certificate, keys.privateKey);
  return { ...pair, ca: pair.cert };
}

async function signingKeyOf(pem: string): Promise<{ key: webcrypto.CryptoKey; algorithm: typeof RSA }> {
  const key = createPrivateKey(pem);
  const jwk = key.export({ format: 'jwk' });
  const algorithm = jwk.crv
    ? { name: 'ECDSA', namedCurve: jwk.crv, hash: jwk.crv === 'P-256' ? 'SHA-256' : 'SHA-384' }
    : RSA;
  return { key: await webcrypto.subtle.importKey('jwk', jwk, algorithm, false, ['sign']), algorithm };
}

export async function issueLeaf(
  { names, commonName, usages, validFor, keyAlgorithm }: LeafRequest,
  signer: Credential,
  now: number,
): Promise<Omit<Credential, 'ca'>> {
  const keys = await webcrypto.subtle.generateKey(KEY_ALGORITHMS[keyAlgorithm], true, ['sign', 'verify']);
  const issuer = new x509.X509Certificate(firstIn(signer.cert).toString());
  const issuerKeyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const signing = await signingKeyOf(signer.key);
  const alternatives = names.map((value) => ({ type: isIP(value) ? x509.IP : x509.DNS, value }) as const);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: subjectOf(commonName),
    issuer: issuer.subjectName,
    ...period(validFor, now),
    publicKey: keys.publicKey,
    signingKey: signing.key,
    signingAlgorithm: signing.algorithm,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(digitalSignature | (keyAlgorithm === 'rsa' ? keyEncipherment : 0), true),
      new x509.ExtendedKeyUsageExtension(usages),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
      ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
      ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(alternatives)] : []),
    ],
  });
  return pemOf(certificate, keys.privateKey);
}
