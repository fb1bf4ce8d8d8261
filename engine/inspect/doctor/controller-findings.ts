// This module reports whether a controller watches the namespace, and why an installed one does not run.
import { type Advice, adviceText, commandText } from '../../api/explain/command.ts';
import { createMissing, lookInto } from '../../api/explain/problem-advice.ts';
import type { Instance, Problem } from '../../api/kplan-objects.ts';
import { type KubeObject, nameOf } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { CONTROLLER_NAMESPACE } from '../../executor/controller-presence.ts';
import { inactiveWithoutController } from '../../executor/without-controller.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { assess } from '../../objects/observing/assess.ts';
import { crashLogOf } from '../../objects/observing/crash-log.ts';
import { ifReadable } from '../../objects/observing/gather-evidence.ts';
import { redactorOf } from '../../util/redact.ts';
import type { Finding } from './finding.ts';

interface ControllerDeployment extends KubeObject {
  spec?: { template?: { spec?: { containers?: { args?: string[] }[] } } };
}

const DEPLOYMENTS = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  labelSelector: `app.kubernetes.io/name=kplan,${Label.managedBy}=kplan,!${Label.instance}`,
};

function flagValues({ spec }: ControllerDeployment, flag: string): string[] {
  const args = spec?.template?.spec?.containers?.[0]?.args ?? [];
  return args.flatMap((arg) => (arg.startsWith(`${flag}=`) ? arg.slice(flag.length + 1) : []));
}

/** Returns the Deployments that `kplan init` made for this namespace, as far as the user may see them. */
async function installedControllers(cluster: Cluster, instance: Instance | undefined): Promise<KubeObject[]> {
  const list = (namespace?: string): Promise<ControllerDeployment[] | undefined> =>
    ifReadable(cluster.list<ControllerDeployment>({ ...DEPLOYMENTS, namespace }));
  const usualPlaces = [...new Set([CONTROLLER_NAMESPACE, cluster.namespace])];
  const all = (await list()) ?? (await Promise.all(usualPlaces.map(list))).flatMap((found) => found ?? []);
  return all.filter((deployment) => {
    const watched = flagValues(deployment, '--watch-namespace');
    const hasShard =
      !instance || flagValues(deployment, '--shard')[0] === instance.metadata.labels?.[Label.shard];
    return hasShard && (watched.length === 0 || watched.includes(cluster.namespace));
  });
}

function adviceFor({ metadata }: KubeObject, problem: Problem | undefined): Advice[] {
  const kubectl = (text: string, ...words: string[]): Advice[] => [
    { text, command: { program: 'kubectl', words, namespace: metadata.namespace } },
  ];
  const deployment = `deployment/${metadata.name}`;
  if (problem?.type === 'MissingObject') return [createMissing(problem)];
  // Another `kplan init` would need all the flags of the first one.
  if (problem?.type === 'ImagePull')
    return kubectl('To correct the image', 'set', 'image', deployment, 'controller=IMAGE');
  return problem?.pod ? lookInto(problem) : kubectl('To see its state', 'describe', deployment);
}

function effectOf(inactive: string | undefined): string {
  return inactive ? `these are not active: ${inactive}` : 'schedules will not run';
}

async function troubleOf(
  cluster: Cluster,
  deployment: KubeObject,
  { isLeading, inactive }: { isLeading: boolean; inactive: string | undefined },
  clusterFlags: string[],
): Promise<Finding[]> {
  const { state, reason, problem } = await assess(deployment, cluster);
  if (state === 'healthy' && isLeading) return [];
  const subject = `${nameOf(deployment)} in namespace ${deployment.metadata.namespace}`;
  const effect = isLeading
    ? `a controller watches namespace ${cluster.namespace}, but not all of its pods run`
    : `the controller is installed but not running, so ${effectOf(inactive)}`;
  const log =
    problem?.type === 'CrashLoop' ? await ifReadable(crashLogOf(problem, cluster, redactorOf)) : undefined;
  const fix = adviceFor(deployment, problem).map((advice) => adviceText(advice, clusterFlags));
  const cause = state === 'healthy' ? `${reason}, and no leader can be seen` : reason;
  return [
    { check: 'controller', severity: 'warning', message: `${effect}. ${subject}: ${cause}`, log, mend: fix },
  ];
}

/** `lease` is that of the live controller that watches the namespace, if there is one. */
export async function controllerFindings(
  cluster: Cluster,
  lease: KubeObject | undefined,
  instance: Instance | undefined,
  clusterFlags: string[],
): Promise<Finding[]> {
  const { namespace } = cluster;
  const inactive = instance && inactiveWithoutController(instance);
  const installed = await installedControllers(cluster, instance);
  const troubles = await Promise.all(
    installed.map((each) =>
      troubleOf(cluster, each, { isLeading: lease !== undefined, inactive }, clusterFlags),
    ),
  );
  if (troubles.flat().length > 0) return troubles.flat();
  if (lease) {
    const message = `a controller watches namespace ${namespace} (Lease ${lease.metadata.name} in ${lease.metadata.namespace})`;
    return [{ check: 'controller', severity: 'ok', message }];
  }
  const none = `no controller watches namespace ${namespace}`;
  if (!inactive)
    return [{ check: 'controller', severity: 'ok', message: `${none}, so the CLI executes runs itself` }];
  const fix = [commandText({ program: 'kplan', words: ['init', '--image', 'IMAGE'] }, clusterFlags)];
  return [
    { check: 'controller', severity: 'warning', message: `${none}, so ${effectOf(inactive)}`, mend: fix },
  ];
}
