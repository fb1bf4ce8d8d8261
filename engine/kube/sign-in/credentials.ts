// Gets the kubeconfig user's token or certificate, and a new one when that has expired or was refused.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { decodeText } from '../../util/decode-text.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import type { Connection, User } from '../config/connection.ts';
import { ApiError, UnreachableError } from '../errors.ts';

/** The token or client certificate that a request carries. */
export interface Credential {
  authorization?: string;
  cert?: string;
  key?: string;
  expiresAt: number;
  /** True if it came from a plugin or an identity provider, so getting the next one may take minutes. */
  bySignIn?: boolean;
}

const FILE_LIFETIME = 60_000;
const REWRITE_TIME = 1000;

/** Judges from a request's error whether its credential was refused, or may have been. */
export function verdictOn({ cert, bySignIn }: Credential, error: unknown): 'refused' | 'suspect' | undefined {
  if (error instanceof ApiError) return error.status === 401 ? 'refused' : undefined;
  if (!cert || !(error instanceof UnreachableError)) return undefined;
  // A gateway refuses an old certificate in the handshake, or just closes the connection. Reading the files
  // again is cheap.
  if (/^ERR_SSL_.*ALERT_(.*CERTIFICATE|UNKNOWN_CA)/.test(error.code ?? '')) return 'refused';
  return error.code === 'ECONNRESET' && !bySignIn ? 'suspect' : undefined;
}

/** Holds the one credential that all requests use. Concurrent requests share one renewal. */
export class Credentials {
  private user: User;
  private current?: Credential;
  private fetching?: Promise<Credential>;
  private wasRefused = false;

  constructor(
    private readonly connection: Pick<Connection, 'user' | 'rereadUser'>,
    private readonly signal: AbortSignal,
  ) {
    this.user = connection.user;
  }

  /** With `urgent`, it does not wait for a sign-in while the server still accepts the last credential. */
  get(urgent = false): Promise<Credential> {
    const { current } = this;
    if (current && !this.wasRefused && (Date.now() < current.expiresAt || (urgent && current.bySignIn))) {
      return Promise.resolve(current);
    }
    this.fetching ??= this.renew().finally(() => (this.fetching = undefined));
    return this.fetching;
  }

  signInIsDue(within: number): boolean {
    return this.current?.bySignIn === true && this.current.expiresAt - Date.now() < within;
  }

  refused(credential: Credential): void {
    if (this.current === credential) this.wasRefused = true;
  }

  /** Whether it is worth trying again after a refusal. */
  async replace(credential: Credential): Promise<boolean> {
    this.refused(credential);
    if (credential.bySignIn) return true;
    const next = await this.get();
    return next.authorization !== credential.authorization || next.cert !== credential.cert;
  }

  private async renew(): Promise<Credential> {
    // If the user has signed in again meanwhile, the kubeconfig holds the new credential.
    if (this.wasRefused) this.user = (await this.connection.rereadUser?.()) ?? this.user;
    const { current, user } = this;
    const signsIn =
      !(user.token || user.tokenFile || user.username) && (user.oidc || (user.exec && !user.cert));
    const next = signsIn
      ? await this.signIn(user)
      : await storedCredential(user, current !== undefined).catch((error: unknown) => {
          if (!current) throw error;
          // A file that is being written is missing or empty for a moment, or the key is not yet the certificate's.
          return { ...current, expiresAt: Date.now() + REWRITE_TIME };
        });
    this.wasRefused = false;
    return (this.current = next);
  }

  private async signIn({ oidc, exec, cert, key }: User): Promise<Credential> {
    if (oidc) {
      const { idTokenOf } = await import('./oidc.ts');
      const { token, expiresAt } = await idTokenOf(
        oidc,
        async () => (await this.connection.rereadUser?.())?.oidc,
      );
      return { cert, key, authorization: bearer(token), expiresAt, bySignIn: expiresAt < Infinity };
    }
    const { runExecPlugin } = await import('./exec-plugin.ts');
    const status = exec ? await runExecPlugin(exec, this.signal) : {};
    return {
      authorization: status.token && bearer(status.token),
      cert: status.clientCertificateData,
      key: status.clientKeyData,
      expiresAt: Date.parse(status.expirationTimestamp ?? '') || Infinity,
      bySignIn: true,
    };
  }
}

async function storedCredential(user: User, again: boolean): Promise<Credential> {
  const { tokenFile, certFile, keyFile } = user;
  const cert = again && certFile ? await textOf(certFile) : user.cert;
  const key = again && keyFile ? await textOf(keyFile) : user.key;
  if (again && cert !== undefined) assertPair(cert, key);
  const expiresAt = tokenFile || certFile || keyFile ? Date.now() + FILE_LIFETIME : Infinity;
  return { cert, key, authorization: await authorizationOf(user), expiresAt };
}

function assertPair(cert: string, key: string | undefined): void {
  if (!cert || !key) throw new Error('the certificate or its key is empty');
  if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)))
    throw new Error("the key is not the certificate's");
}

async function authorizationOf({
  token,
  tokenFile,
  username,
  password = '',
}: User): Promise<string | undefined> {
  if (tokenFile) return bearer(await readToken(tokenFile, token));
  if (token) return bearer(token);
  return username && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

async function textOf(file: string): Promise<string> {
  return decodeText(await readFile(file), file);
}

async function readToken(file: string, fallback: string | undefined): Promise<string> {
  try {
    return await textOf(file);
  } catch (error) {
    if (fallback) return fallback;
    throw new InputError(`cannot read the kubeconfig's tokenFile: ${messageOf(error)}`);
  }
}

function bearer(token: string): string {
  if (/^[ -~]+$/.test(token.trim())) return `Bearer ${token.trim()}`;
  throw new InputError(
    "the kubeconfig user's token is empty, or holds a line break or another odd character",
  );
}
