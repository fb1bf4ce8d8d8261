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

export interface User {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  /** PEM. */
  cert?: string;
  key?: string;
  exec?: ExecPlugin;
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
  impersonate?: Impersonation;
}
