// Sets up TLS as kubectl does: which CAs to trust, which name to check, and which client certificate to send.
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
  /** The CAs to trust. The default is the system's trust store. */
  ca?: string;
  cert?: string;
  key?: string;
  insecure?: boolean;
  /** The name to check the server's certificate against. The default is the host. */
  serverName?: string;
}

let systemContext: SecureContext | undefined;

/** Creates a TLS context. Reuse it: given PEM text instead, Node would parse that again for every socket. */
export function contextOf(
  { ca, cert, key, insecure }: TlsSettings,
  { alsoSystem = false } = {},
): SecureContext {
  const create = (): SecureContext => {
    const system = !insecure && (alsoSystem || !ca) ? trustedCertificates() : [];
    // As in Go, any trusted certificate can end a chain. It need not be a self-signed root.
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
    // An IP address is checked against the certificate, but must not be sent as the server name (SNI).
    servername: isIP(name) ? '' : name,
    checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
  };
}
