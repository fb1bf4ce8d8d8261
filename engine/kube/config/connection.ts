export interface ExecPlugin {
  apiVersion: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  installHint?: string;
  interactiveMode?: string;
  /** What the plugin is told of the cluster, if it asked. */
  cluster?: object;
}

/** The kubeconfig's `auth-provider: oidc`. */
export interface OidcLogin {
  idToken?: string;
  refreshToken?: string;
  issuer?: string;
  clientId?: string;
  clientSecret?: string;
  ca?: string;
  proxyFor: (url: string) => string | undefined;
  /** Where new tokens are stored. */
  file: string;
  userName: string;
}

export interface User {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  /** PEM. */
  cert?: string;
  key?: string;
  /** Where `cert` and `key` were read from, unless the kubeconfig holds them. */
  certFile?: string;
  keyFile?: string;
  exec?: ExecPlugin;
  oidc?: OidcLogin;
}

export interface Impersonation {
  user: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

/** Where the API server is, and who we are to it. */
export interface Connection {
  server: string;
  namespace: string;
  /** The kubeconfig's context; absent when the pod's own ServiceAccount is used. */
  context?: string;
  ca?: string;
  insecure?: boolean;
  serverName?: string;
  proxy?: string;
  user: User;
  /** The same user, as the kubeconfig has it now. Undefined if that is broken, or no longer for this server. */
  rereadUser?: () => Promise<User | undefined>;
  impersonate?: Impersonation;
}
