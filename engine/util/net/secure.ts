// TLS as kubectl does it: whom to trust, which name to check, and which certificate to show.
import { isIP } from 'node:net';
import {
  checkServerIdentity,
  type ConnectionOptions,
  createSecureContext,
  type SecureContext,
} from 'node:tls';
import { trustedCertificates } from './trust.ts';

/** The TLS settings for one server. Certificates and the key are PEM. */
export interface TlsSettings {
  /** Default: the system's. */
  ca?: string;
  cert?: string;
  key?: string;
  insecure?: boolean;
  /** What the server's certificate must name, if not its host. */
  serverName?: string;
}

let systemContext: SecureContext | undefined;

/** Make it once: given the PEM text instead, Node would parse it again for every socket. */
export function contextOf(
  { ca, cert, key, insecure }: TlsSettings,
  { alsoSystem = false } = {},
): SecureContext {
  const create = (): SecureContext => {
    const system = !insecure && (alsoSystem || !ca) ? trustedCertificates() : [];
    // Each trusted certificate ends a chain, not only a self-signed root.
    return createSecureContext({ ca: [ca ?? [], system].flat(), cert, key, allowPartialTrustChain: true });
  };
  return ca || cert || insecure ? create() : (systemContext ??= create());
}

export function handshakeOptions(
  name: string,
  secureContext: SecureContext,
  insecure = false,
): ConnectionOptions {
  return {
    secureContext,
    rejectUnauthorized: !insecure,
    // An address is checked against the certificate, but may not be sent as a name.
    servername: isIP(name) ? '' : name,
    checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
  };
}
