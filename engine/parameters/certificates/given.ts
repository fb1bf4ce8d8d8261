// Reads and checks a certificate or a CA that the user gives: one text in PEM, with the key and the certificates.
import { createPrivateKey, type KeyObject, type X509Certificate } from 'node:crypto';
import { InputError } from '../../util/errors.ts';
import { certificatesIn, type Credential, firstIn, isIssuedBy, isSelfSigned, trusts, union } from './pem.ts';

const SIGNING_CURVES = ['prime256v1', 'secp384r1', 'secp521r1'];

// No message quotes the text or the parser's error, since the text holds a key.
function keyIn(text: string): KeyObject {
  if (text.includes('ENCRYPTED')) throw new InputError('its key is encrypted: give it without a passphrase');
  try {
    return createPrivateKey(text);
  } catch {
    throw new InputError(
      'it has no private key: give the key, the certificate and its CA as one text in PEM',
    );
  }
}

function readCertificates(text: string): X509Certificate[] {
  try {
    return certificatesIn(union(text));
  } catch {
    throw new InputError('one of its certificates is damaged');
  }
}

/** The parts may come in any order. Certificates that are no intermediates of this one make up the bundle. */
export function readGiven(text: string): Credential {
  const key = keyIn(text);
  const all = readCertificates(text);
  if (all.length === 0) throw new InputError('it has a key, but no certificate');
  const own = all.find((each) => each.checkPrivateKey(key));
  if (!own) throw new InputError('its key does not match its certificate');
  const chain = [own];
  for (const last of chain) {
    const issuer = all.find((each) => !chain.includes(each) && isIssuedBy(last, each));
    if (issuer && !isSelfSigned(issuer)) chain.push(issuer);
  }
  const top = chain.at(-1) ?? own;
  const others = all.filter((each) => !chain.includes(each));
  const hasRoot = others.some((each) => isIssuedBy(top, each));
  if (!hasRoot && top === own && !own.ca && !isSelfSigned(own))
    throw new InputError('the certificate of its issuer is missing: add it to the text');
  return {
    cert: chain.join(''),
    key: key.export({ type: 'pkcs8', format: 'pem' }).toString(),
    // A public CA's chain comes without its root, so the last intermediate stands in.
    ca: (hasRoot ? others : [top, ...others]).join(''),
  };
}

export function assertValidNow({ cert, ca }: Credential, now: number): void {
  for (const [index, { validFrom, validTo }] of certificatesIn(cert).entries()) {
    const subject = index === 0 ? 'its certificate' : 'one of its intermediate certificates';
    if (Date.parse(validTo) <= now) throw new InputError(`${subject} expired on ${validTo}`);
    if (Date.parse(validFrom) > now) throw new InputError(`${subject} is not valid before ${validFrom}`);
  }
  if (!trusts(ca, cert, now)) throw new InputError('the certificate of its CA has expired');
}

export function assertCanSign({ cert }: Credential): void {
  const { ca, publicKey } = firstIn(cert);
  if (!ca) throw new InputError('its certificate is not that of a CA, so it cannot issue others');
  const curve = publicKey.asymmetricKeyDetails?.namedCurve ?? '';
  if (publicKey.asymmetricKeyType !== 'rsa' && !SIGNING_CURVES.includes(curve))
    throw new InputError("a CA's key must be RSA, or ECDSA on P-256, P-384 or P-521");
}
