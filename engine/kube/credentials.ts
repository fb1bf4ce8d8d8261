import { readFile } from 'node:fs/promises';
import { InputError, messageOf } from '../values/errors.ts';
import type { User } from './connection.ts';

export interface Credential {
  authorization?: string;
  cert?: string;
  key?: string;
  expiresAt: number;
}

const TOKEN_FILE_LIFETIME = 60_000;

/** Fetches the user's credential once for all requests, and again when it has expired or was refused. */
export class Credentials {
  private current?: Credential;
  private fetching?: Promise<Credential>;

  constructor(
    private readonly user: User,
    private readonly signal: AbortSignal,
  ) {}

  get(): Promise<Credential> {
    if (this.current && Date.now() < this.current.expiresAt) return Promise.resolve(this.current);
    this.fetching ??= this.fetch()
      .then((credential) => (this.current = credential))
      .finally(() => (this.fetching = undefined));
    return this.fetching;
  }

  /** Returns whether another try could get a different one. */
  refused(credential: Credential): boolean {
    if (this.current === credential) this.current = undefined;
    return this.user.exec !== undefined || this.user.tokenFile !== undefined;
  }

  private async fetch(): Promise<Credential> {
    const { token, tokenFile, username, password, cert, key, exec } = this.user;
    const lasting = { cert, key, expiresAt: Infinity };
    if (tokenFile) {
      const authorization = bearer(await this.readToken(tokenFile));
      return { cert, key, authorization, expiresAt: Date.now() + TOKEN_FILE_LIFETIME };
    }
    if (token) return { ...lasting, authorization: bearer(token) };
    if (username) {
      const pair = Buffer.from(`${username}:${password ?? ''}`).toString('base64');
      return { ...lasting, authorization: `Basic ${pair}` };
    }
    if (!exec || cert) return lasting;
    const { runExecPlugin } = await import('./exec-plugin.ts');
    const status = await runExecPlugin(exec, this.signal);
    return {
      authorization: status.token && bearer(status.token),
      cert: status.clientCertificateData,
      key: status.clientKeyData,
      expiresAt: Date.parse(status.expirationTimestamp ?? '') || Infinity,
    };
  }

  private async readToken(file: string): Promise<string> {
    try {
      return await readFile(file, 'utf8');
    } catch (error) {
      if (this.user.token) return this.user.token;
      throw new InputError(`cannot read the kubeconfig's tokenFile: ${messageOf(error)}`);
    }
  }
}

function bearer(token: string): string {
  if (/^[ -~]+$/.test(token.trim())) return `Bearer ${token.trim()}`;
  throw new InputError(
    "the kubeconfig user's token is empty, or holds a line break or another odd character",
  );
}
