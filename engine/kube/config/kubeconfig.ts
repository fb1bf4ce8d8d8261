// Works out the connection from the flags, the kubeconfig, or the ServiceAccount of the pod that kplan runs in.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, sep } from 'node:path';
import { InputError } from '../../util/errors.ts';
import { proxyFor } from '../../util/net/proxy.ts';
import type { Connection, ExecPlugin, Impersonation, OidcLogin, User } from './connection.ts';
import { mergeKubeconfigs, type Kubeconfig, type Section } from './kubeconfig-file.ts';

export type { Connection };

/** The command-line flags that choose a cluster and a namespace. */
export interface ConnectionFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

/** Where a user was found, and for which cluster. */
interface UserEntry {
  files: string[];
  cluster: Section;
  clusterName: string;
  userName: string;
  env: NodeJS.ProcessEnv;
}

const POD_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Chooses the server, user and namespace as kubectl does, except that no configuration is an error. */
export async function loadConnection(flags: ConnectionFlags = {}, env = process.env): Promise<Connection> {
  const paths = flags.kubeconfig ? [flags.kubeconfig] : defaultPaths(env);
  const config = await mergeKubeconfigs(paths);
  if (flags.kubeconfig && config.files.length === 0) {
    throw new InputError(`kubeconfig ${flags.kubeconfig} does not exist`);
  }
  const context = flags.context || config.currentContext;
  const connection = context ? fromContext(config, context, env) : fromPod(env);
  if (!connection) {
    throw new InputError(
      config.files.length > 0
        ? `kubeconfig ${config.files.join(', ')} has no current context; pass --context (${choices(config)})`
        : `no kubeconfig at ${paths.join(' or ')}; pass --kubeconfig or set KUBECONFIG`,
    );
  }
  const namespace = flags.namespace || connection.namespace;
  if (!/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(namespace)) {
    throw new InputError(
      `${JSON.stringify(namespace)} is not a namespace's name: use up to 63 lower-case letters, digits and "-"`,
    );
  }
  return { ...connection, namespace, proxy: proxyFor(connection, env) };
}

function defaultPaths(env: NodeJS.ProcessEnv): string[] {
  const listed = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  return listed.length > 0 ? listed : [join(env.HOME ?? homedir(), '.kube', 'config')];
}

function choices(config: Kubeconfig): string {
  const names = [...config.context.keys()];
  return names.length > 0 ? `contexts: ${names.slice(0, 20).join(', ')}` : 'no context is defined';
}

function fromPod(env: NodeJS.ProcessEnv): Connection | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const tokenFile = join(POD_ACCOUNT, 'token');
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  const read = (name: string): string | undefined =>
    existsSync(join(POD_ACCOUNT, name)) ? readFileSync(join(POD_ACCOUNT, name), 'utf8') : undefined;
  return {
    server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
    namespace: env.POD_NAMESPACE || read('namespace')?.trim() || 'default',
    ca: read('ca.crt'),
    user: { tokenFile },
  };
}

function fromContext(config: Kubeconfig, name: string, env: NodeJS.ProcessEnv): Connection {
  const context = config.context.get(name);
  if (!context) {
    throw new InputError(`context ${JSON.stringify(name)} is not in the kubeconfig (${choices(config)})`);
  }
  const named = (kind: 'cluster' | 'user'): Section | undefined => {
    const wanted = context.text(kind);
    const found = config[kind].get(wanted ?? '');
    if (wanted && !found) throw context.error(`${kind} ${JSON.stringify(wanted)} is not defined`);
    return found;
  };
  const cluster = named('cluster');
  if (!cluster) throw context.error('it names no cluster');
  const user = named('user');
  const entry = {
    files: config.files,
    cluster,
    clusterName: context.text('cluster') ?? '',
    userName: context.text('user') ?? '',
    env,
  };
  return {
    ...serverOf(cluster),
    context: name,
    namespace: context.text('namespace') ?? 'default',
    knownNamespaces: () =>
      [...config.context.values()].flatMap((each) =>
        each.text('cluster') === entry.clusterName ? (each.text('namespace') ?? []) : [],
      ),
    user: user ? userOf(user, entry) : {},
    rereadUser: () => rereadUser(entry).catch(() => undefined),
    impersonate: user && impersonationOf(user),
  };
}

function serverOf(cluster: Section): Omit<Connection, 'namespace' | 'user'> {
  const given = cluster.text('server');
  if (!given) throw cluster.error('it has no server');
  const ca = cluster.content('certificate-authority');
  const insecure = cluster.flag('insecure-skip-tls-verify');
  if (ca !== undefined && insecure) {
    throw cluster.error('set certificate-authority or insecure-skip-tls-verify, not both');
  }
  if (ca !== undefined && !ca.includes('-----BEGIN')) {
    throw cluster.error('certificate-authority holds no PEM certificate');
  }
  const server = given.includes('://') ? given : `${ca || insecure ? 'https' : 'http'}://${given}`;
  if (!/^https?:\/\//i.test(server) || !URL.canParse(server)) {
    throw cluster.error('server must be a URL such as https://host:6443');
  }
  return {
    server: server.replace(/\/$/, ''),
    ca,
    insecure,
    serverName: cluster.text('tls-server-name'),
    proxy: cluster.text('proxy-url'),
  };
}

/**
 * Tools reuse the same names for different clusters, so the user is accepted only if the server is unchanged.
 */
async function rereadUser(entry: UserEntry): Promise<User | undefined> {
  const config = await mergeKubeconfigs(entry.files);
  const user = config.user.get(entry.userName);
  const sameServer = config.cluster.get(entry.clusterName)?.text('server') === entry.cluster.text('server');
  return user && sameServer ? userOf(user, entry) : undefined;
}

function userOf(user: Section, entry: UserEntry): User {
  const fileOf = (field: string): string | undefined =>
    user.text(`${field}-data`) ? undefined : user.path(field);
  const cert = user.content('client-certificate');
  const key = user.content('client-key');
  if (cert && !key) throw user.error('client-certificate needs a client-key');
  return {
    token: user.text('token'),
    tokenFile: user.path('tokenFile'),
    username: user.text('username'),
    password: user.text('password'),
    cert,
    key: cert && key,
    certFile: fileOf('client-certificate'),
    keyFile: cert && fileOf('client-key'),
    oidc: user.raw('auth-provider') === undefined || user.text('token') ? undefined : loginOf(user, entry),
    exec: user.raw('exec') === undefined ? undefined : pluginOf(user.section('exec'), entry.cluster),
  };
}

function loginOf(user: Section, { userName, env }: UserEntry): OidcLogin {
  const config = user.section('auth-provider').section('config');
  const [idToken, refreshToken] = [config.text('id-token'), config.text('refresh-token')];
  const isOidc = user.section('auth-provider').text('name') === 'oidc';
  if (!idToken && !(isOidc && refreshToken)) {
    throw user.error(
      "auth-provider works only for OIDC, with an id-token or a refresh-token; use your provider's exec plugin",
    );
  }
  return {
    idToken,
    refreshToken,
    issuer: config.text('idp-issuer-url'),
    clientId: config.text('client-id'),
    clientSecret: config.text('client-secret'),
    ca: refreshToken && config.content('idp-certificate-authority'),
    proxyFor: (server) => proxyFor({ server }, env),
    file: user.file,
    userName,
  };
}

function pluginOf(exec: Section, cluster: Section): ExecPlugin {
  const command = exec.text('command');
  const apiVersion = exec.text('apiVersion');
  if (!command) throw exec.error('it has no command');
  if (!apiVersion) throw exec.error('it has no apiVersion, such as client.authentication.k8s.io/v1');
  return {
    apiVersion,
    command: command.includes(sep) ? (exec.path('command') ?? command) : command,
    args: exec.texts('args'),
    env: Object.fromEntries(
      exec.sections('env').map((entry) => [entry.text('name') ?? '', entry.text('value') ?? '']),
    ),
    installHint: exec.text('installHint'),
    interactiveMode: exec.text('interactiveMode'),
    cluster: exec.flag('provideClusterInfo') ? clusterInfo(cluster) : undefined,
  };
}

function clusterInfo(cluster: Section): object {
  const { server, ca, insecure, serverName, proxy } = serverOf(cluster);
  return {
    server,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'insecure-skip-tls-verify': insecure || undefined,
    'tls-server-name': serverName,
    'proxy-url': proxy,
    config: cluster
      .sections('extensions')
      .find((entry) => entry.text('name') === 'client.authentication.k8s.io/exec')
      ?.raw('extension'),
  };
}

function impersonationOf(user: Section): Impersonation | undefined {
  const name = user.text('as');
  const uid = user.text('as-uid');
  const groups = user.texts('as-groups');
  const extra = user.section('as-user-extra');
  if (name) {
    return {
      user: name,
      uid,
      groups,
      extra: Object.fromEntries(extra.keys().map((k) => [k, extra.texts(k)])),
    };
  }
  if (uid || groups.length > 0 || extra.keys().length > 0) {
    throw user.error('as-groups, as-uid and as-user-extra need "as"');
  }
  return undefined;
}
