// Checks that a cluster is fit for kplan, and for one package or Instance. It writes nothing.
import type { Instance } from '../../api/kplan-objects.ts';
import { type KubeObject, refOf } from '../../api/kube-object.ts';
import { API_VERSION } from '../../api/labels.ts';
import { conditionOf } from '../../instance/conditions.ts';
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
import { changedPaths } from '../../objects/field-paths.ts';
import { checkKubernetesVersion } from '../../package/kubernetes-version.ts';
import type { Package } from '../../package/package.ts';
import { DEFAULT_CLUSTER_DOMAIN, platformFor, readNamespace } from '../../parameters/platform.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { checkAccess, type Identity, locateNeeds } from './access.ts';
import { accessFindings, unlessForbidden } from './access-findings.ts';
import type { Finding } from './finding.ts';
import { commandNeeds, type Need, packageNeeds } from './needs.ts';

/** An Instance, stored or only drafted, and its package. */
export interface DoctorTarget {
  instance: Instance;
  package: Package;
}

export interface DoctorOptions {
  /** The CRDs of this release. */
  definitions: KubeObject[];
  /** It is called once the cluster is known to answer. */
  target?(): Promise<DoctorTarget>;
  /** The CLI would execute the runs, even beside a controller. */
  local?: boolean;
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
    const mend = [`${advice}, or choose another with --context or --kubeconfig.`];
    return { finding: { check: 'connection', severity: 'error', message: messageOf(error), mend } };
  }
}

async function checkDefinitions(cluster: Cluster, definitions: KubeObject[]): Promise<Finding> {
  const mend = ['kplan init'];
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
      return { check: 'crds', severity: 'error', message: `the cluster does not serve ${API_VERSION}`, mend };
    }
  }
  const names = (has: (wanted: KubeObject, found: KubeObject | null | undefined) => boolean): string =>
    definitions.flatMap((each, index) => (has(each, live[index]) ? each.metadata.name : [])).join(', ');
  const missing = names((_wanted, found) => !found);
  if (missing) return { check: 'crds', severity: 'error', message: `missing: ${missing}`, mend };
  const other = names((wanted, found) => changedPaths(wanted.spec as Json, found?.spec, 'spec').length > 0);
  if (other)
    return { check: 'crds', severity: 'warning', message: `from another release of kplan: ${other}`, mend };
  return { check: 'crds', severity: 'ok', message: 'installed and up to date' };
}

async function checkNamespace(cluster: Cluster): Promise<Finding[]> {
  const { namespace } = cluster;
  if ((await readNamespace(cluster, namespace)) !== undefined) return [];
  const mend = [`kubectl create namespace ${namespace}`];
  return [{ check: 'namespace', severity: 'error', message: `${namespace} does not exist`, mend }];
}

function controllerFinding(
  controller: KubeObject | undefined,
  namespace: string,
  target?: DoctorTarget,
): Finding {
  if (controller) {
    const { name, namespace: home } = controller.metadata;
    return {
      check: 'controller',
      severity: 'ok',
      message: `one serves namespace ${namespace} (Lease ${name} in ${home})`,
    };
  }
  const scheduled = (target?.instance.spec.schedules ?? []).length > 0;
  const message = `none serves namespace ${namespace}, so ${scheduled ? 'no schedule is kept' : 'the CLI executes runs itself'}`;
  return scheduled
    ? { check: 'controller', severity: 'warning', message, mend: ['kplan init --image IMAGE'] }
    : { check: 'controller', severity: 'ok', message };
}

function instanceFindings({ metadata, status }: Instance): Finding[] {
  if (!metadata.uid) return [];
  const ready = conditionOf(status, 'Ready');
  if (ready?.status === 'True')
    return [{ check: 'instance', severity: 'ok', message: `${metadata.name} is ready` }];
  const message = `${metadata.name} is not ready: ${ready?.message ?? 'no executor has seen it yet'}`;
  const mend = [`kplan plan status --instance ${metadata.name} -n ${metadata.namespace}`];
  return [{ check: 'instance', severity: 'warning', message, mend }];
}

/** Undefined if it exists, as far as we may know. */
async function missingAccount(cluster: Cluster, { metadata, spec }: Instance): Promise<Finding | undefined> {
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
    mend: accountCommands(namespace, name),
  };
}

async function checkTarget(
  cluster: Cluster,
  target: DoctorTarget,
  identity: Identity,
  also: Need[],
): Promise<Finding[]> {
  const { instance, package: pkg } = target;
  const { namespace } = cluster;
  const platform = await platformFor(pkg, { cluster, clusterDomain: DEFAULT_CLUSTER_DOMAIN }, namespace);
  const options = {
    params: instance.spec.parameters,
    instance: { name: instance.metadata.name, namespace },
    platform,
  };
  const { needs, defines, gaps, grants } = await packageNeeds(pkg, options);
  const { demands, findings: api } = await locateNeeds(cluster, [...needs, ...also], defines);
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
    api.push({ check: 'api', severity: 'ok', message: `all that ${pkg.operator.name} uses is served` });
  const missing = identity.account ? await missingAccount(cluster, instance) : undefined;
  return [
    ...instanceFindings(instance),
    ...api,
    ...gaps.map((message): Finding => ({ check: 'api', severity: 'warning', message })),
    ...(missing ? [missing] : await checkAccess(cluster, identity, demands, grants)),
  ];
}

export async function examine(cluster: Cluster, options: DoctorOptions): Promise<Finding[]> {
  const { finding: connection, user } = await checkConnection(cluster);
  if (connection.severity === 'error') return [connection];
  const crds = await checkDefinitions(cluster, options.definitions);
  if (crds.severity === 'error') return [connection, crds];
  const target = await options.target?.();
  const controllers = await controllersOf(cluster, cluster.namespace);
  const controller = target ? controllerFor(controllers, target.instance.metadata) : controllers[0];
  const findings = [
    connection,
    crds,
    ...(await checkNamespace(cluster)),
    controllerFinding(controller, cluster.namespace, target),
    ...(await accessFindings(cluster, target ? accountNameOf(target.instance) : DEFAULT_ACCOUNT, user)),
  ];
  const executes = !controller || options.local === true;
  const own = commandNeeds(executes);
  if (target && executes) return [...findings, ...(await checkTarget(cluster, target, { user }, own))];
  if (target)
    findings.push(...(await checkTarget(cluster, target, { account: accountNameOf(target.instance) }, [])));
  return [...findings, ...(await checkAccess(cluster, { user }, (await locateNeeds(cluster, own)).demands))];
}
