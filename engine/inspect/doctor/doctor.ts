// This module checks that a cluster is fit for kplan, and for one package or Instance. It writes nothing.
import { commandText, kubectlText } from '../../api/explain/command.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import { type KubeObject, refOf } from '../../api/kube-object.ts';
import { API_VERSION } from '../../api/labels.ts';
import { controllerFor, controllersOf } from '../../executor/controller-presence.ts';
import {
  accountCommands,
  accountNameOf,
  DEFAULT_ACCOUNT,
  isAccountMissing,
} from '../../executor/service-account.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError, isNotFound, UnreachableError, UnservedKindError } from '../../kube/errors.ts';
import { whoAmI } from '../../kube/who-am-i.ts';
import { changedPaths } from '../../objects/fields/field-paths.ts';
import { checkKubernetesVersion } from '../../package/kubernetes-version.ts';
import type { Package } from '../../package/package.ts';
import { DEFAULT_CLUSTER_DOMAIN, platformFor, readNamespace } from '../../parameters/platform.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { checkAccess, type Identity, locateNeeds } from './access.ts';
import { accessFindings, unlessForbidden } from './access-findings.ts';
import { certificateFindings } from './certificate-findings.ts';
import { controllerFindings } from './controller-findings.ts';
import type { Finding } from './finding.ts';
import { instanceFindings, namespaceFindings } from './instance-findings.ts';
import { commandNeeds, type Need, packageNeeds } from './needs.ts';

/** The target of a check is an Instance, stored or only drafted, and its package. */
export interface DoctorTarget {
  instance: Instance;
  package: Package;
}

/** These options say what doctor checks. */
export interface DoctorOptions {
  /** The CRDs of this release. */
  definitions: KubeObject[];
  /** It is called once the cluster is known to answer. */
  target?(): Promise<DoctorTarget>;
  /** The CLI would execute the runs, even beside a controller. */
  local?: boolean;
  /** Suggested commands get these flags, such as `--context` and its value. */
  clusterFlags?: string[];
}

async function checkConnection(cluster: Cluster): Promise<{ finding: Finding; user?: string }> {
  try {
    const [version, user] = await Promise.all([cluster.version(), whoAmI(cluster)]);
    const message = `Kubernetes ${version} at ${cluster.server}${user ? `, as ${user}` : ''}, in namespace ${cluster.namespace}`;
    return { finding: { check: 'connection', severity: 'ok', message }, user };
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof UnreachableError)) throw error;
    const advice =
      error instanceof ApiError ? 'Log in again' : 'Check that the cluster is up and within reach';
    const fix = [`${advice}, or choose another with --context or --kubeconfig.`];
    return { finding: { check: 'connection', severity: 'error', message: messageOf(error), mend: fix } };
  }
}

async function checkDefinitions(
  cluster: Cluster,
  { definitions, clusterFlags }: DoctorOptions,
): Promise<Finding> {
  const fix = [commandText({ program: 'kplan', words: ['init'] }, clusterFlags)];
  const live = await Promise.all(definitions.map((each) => unlessForbidden(cluster.get(refOf(each)))));
  if (live.includes(null)) {
    try {
      await unlessForbidden(
        cluster.list({ apiVersion: API_VERSION, kind: 'Instance', namespace: cluster.namespace }),
      );
      await cluster.request({ path: `/apis/${API_VERSION}` });
      return {
        check: 'crds',
        severity: 'ok',
        message: `${API_VERSION} is served; you may not read its CRDs to compare them`,
      };
    } catch (error) {
      if (!(error instanceof UnservedKindError || isNotFound(error))) throw error;
      return {
        check: 'crds',
        severity: 'error',
        message: `the cluster does not serve ${API_VERSION}`,
        mend: fix,
      };
    }
  }
  const names = (has: (wanted: KubeObject, found: KubeObject | null | undefined) => boolean): string =>
    definitions.flatMap((each, index) => (has(each, live[index]) ? each.metadata.name : [])).join(', ');
  const missing = names((_wanted, found) => !found);
  if (missing) return { check: 'crds', severity: 'error', message: `missing: ${missing}`, mend: fix };
  const other = names((wanted, found) => changedPaths(wanted.spec as Json, found?.spec, 'spec').length > 0);
  if (other)
    return {
      check: 'crds',
      severity: 'warning',
      message: `from another release of kplan: ${other}`,
      mend: fix,
    };
  return { check: 'crds', severity: 'ok', message: 'installed and up to date' };
}

async function checkNamespace(cluster: Cluster, clusterFlags: string[]): Promise<Finding[]> {
  const { namespace } = cluster;
  if ((await readNamespace(cluster, namespace)) !== undefined) return [];
  const fix = [kubectlText(['create', 'namespace', namespace], clusterFlags)];
  return [{ check: 'namespace', severity: 'error', message: `${namespace} does not exist`, mend: fix }];
}

/** Returns nothing if the account exists, or if the user may not see whether it does. */
async function missingAccount(
  cluster: Cluster,
  { metadata, spec }: Instance,
  clusterFlags: string[],
): Promise<Finding | undefined> {
  const { namespace } = cluster;
  const name = accountNameOf({ spec });
  if (!(await isAccountMissing(cluster, namespace, name))) return undefined;
  const later = metadata.uid
    ? ''
    : '; kplan install makes it if you may, and then its permissions can be checked';
  return {
    check: 'account',
    severity: metadata.uid ? 'error' : 'warning',
    message: `ServiceAccount ${name}, which the controller acts as, does not exist${later}`,
    mend: accountCommands(namespace, name, clusterFlags),
  };
}

async function checkTarget(
  cluster: Cluster,
  target: DoctorTarget,
  identity: Identity,
  { also, clusterFlags }: { also: Need[]; clusterFlags: string[] },
): Promise<Finding[]> {
  const { instance, package: pkg } = target;
  const { namespace } = cluster;
  const platform = await platformFor(pkg, { cluster, clusterDomain: DEFAULT_CLUSTER_DOMAIN }, namespace);
  const options = {
    params: instance.spec.parameters,
    instance: { name: instance.metadata.name, namespace },
    platform,
    cluster,
  };
  const { needs, defines, gaps, grants } = await packageNeeds(pkg, options);
  const { demands, findings: api } = await locateNeeds(cluster, [...needs, ...also], clusterFlags, defines);
  await checkKubernetesVersion(pkg, await cluster.version()).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    api.push({
      check: 'api',
      severity: 'error',
      message: error.message,
      mend: ['Use another version of the package.'],
    });
  });
  if (api.length === 0)
    api.push({
      check: 'api',
      severity: 'ok',
      message: `the cluster serves every kind that ${pkg.operator.name} uses`,
    });
  const missing = identity.account ? await missingAccount(cluster, instance, clusterFlags) : undefined;
  return [
    ...api,
    ...gaps.map((message): Finding => ({ check: 'api', severity: 'warning', message })),
    ...(missing ? [missing] : await checkAccess(cluster, identity, { demands, grants }, clusterFlags)),
  ];
}

export async function examine(cluster: Cluster, options: DoctorOptions): Promise<Finding[]> {
  const { finding: connection, user } = await checkConnection(cluster);
  if (connection.severity === 'error') return [connection];
  const crds = await checkDefinitions(cluster, options);
  if (crds.severity === 'error') return [connection, crds];
  const { clusterFlags = [] } = options;
  const target = await options.target?.();
  const controllers = await controllersOf(cluster, cluster.namespace);
  const controller = target ? controllerFor(controllers, target.instance.metadata) : controllers[0];
  const findings = [
    connection,
    crds,
    ...(await checkNamespace(cluster, clusterFlags)),
    ...(await controllerFindings(cluster, controller, target?.instance, clusterFlags)),
    ...(await accessFindings(
      cluster,
      target ? accountNameOf(target.instance) : DEFAULT_ACCOUNT,
      user,
      clusterFlags,
    )),
  ];
  const executes = !controller || options.local === true;
  const own = commandNeeds(executes);
  if (target) {
    const identity = executes ? { user } : { account: accountNameOf(target.instance) };
    findings.push(
      ...(await checkTarget(cluster, target, identity, { also: executes ? own : [], clusterFlags })),
    );
    const facts = { now: cluster.now(), hasController: controller !== undefined, clusterFlags };
    findings.push(...certificateFindings(target.instance, facts));
  }
  if (!target || !executes) {
    const { demands } = await locateNeeds(cluster, own, clusterFlags);
    findings.push(...(await checkAccess(cluster, { user }, { demands }, clusterFlags)));
  }
  // These come last, so that the output ends with the command that helps.
  const ofInstances = target
    ? instanceFindings(cluster, target, clusterFlags)
    : namespaceFindings(cluster, clusterFlags);
  return [...findings, ...(await ofInstances)];
}
