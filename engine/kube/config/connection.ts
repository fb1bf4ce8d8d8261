// Defines what kplan takes from a kubeconfig in order to connect.

/** The kubeconfig's `exec` entry: a program that prints a credential. */
export interface ExecPlugin {
  apiVersion: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  installHint?: string;
  interactiveMode?: string;
  /** The cluster's details, which are passed to the plugin if it sets `provideClusterInfo`. */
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
  /** The kubeconfig file in which refreshed tokens are stored. */
  file: string;
  userName: string;
}

/** The ways in which a kubeconfig user can authenticate. */
export interface User {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  /** The client certificate and its key are PEM text. */
  cert?: string;
  key?: string;
  /** Where `cert` and `key` were read from, unless the kubeconfig holds them. */
  certFile?: string;
  keyFile?: string;
  exec?: ExecPlugin;
  oidc?: OidcLogin;
}

/** The identity that the kubeconfig's `as` fields ask for. */
export interface Impersonation {
  user: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

/** Everything that is needed to reach one API server as one user. */
export interface Connection {
  server: string;
  namespace: string;
  /** The kubeconfig's context; absent when the pod's own ServiceAccount is used. */
  context?: string;
  /** The namespaces that the kubeconfig's contexts name for this cluster. */
  knownNamespaces?: () => string[];
  ca?: string;
  insecure?: boolean;
  serverName?: string;
  proxy?: string;
  user: User;
  /**
   * Reads the user from the kubeconfig again. Returns undefined if the file is broken or now names another
   * server.
   */
  rereadUser?: () => Promise<User | undefined>;
  impersonate?: Impersonation;
}
