// Runs the test steps that act on pods and other objects directly: `exec`, `delete` and `kill`.
import { type KubeObject, refOf } from '../../../api/kube-object.ts';
import type { Pod } from '../../../health/built-in-kinds.ts';
import type { Cluster } from '../../../kube/cluster.ts';
import { containerOf } from '../../../tasks/commands/pod-command.ts';
import { type Redact, redactorOf } from '../../../util/redact.ts';
import type { CommandEnding } from '../assertions.ts';
import type { ExecAction } from '../test-files.ts';
import type { Surroundings } from './surroundings.ts';
import { findTargets, type Target } from './targets.ts';

/** A command that has ended, with the pod that it ran in. */
export interface PodResult extends CommandEnding {
  pod: KubeObject;
}

/** Runs the command in each chosen pod, one after another. */
export async function execInPods(
  cluster: Cluster,
  action: ExecAction,
  around: Surroundings,
): Promise<PodResult[]> {
  const command = action.command.map((word) => around.render(word));
  const stdin = action.stdin && around.render(action.stdin);
  const results: PodResult[] = [];
  for (const pod of await findTargets(cluster, action, around)) {
    const { name } = pod.metadata;
    const container = containerOf(pod as Pod, action.container);
    const { truncated, ...ending } = await cluster.exec(cluster.namespace, name, {
      container,
      command,
      stdin,
    });
    if (truncated) throw new Error(`Pod ${name}: the command's output is too long, and was cut off`);
    results.push({ ...ending, pod });
  }
  return results;
}

/** Deletes the chosen objects together, and does not wait for them to be gone. Returns them as they were before. */
export async function deleteTargets(
  cluster: Cluster,
  target: Target,
  around: Surroundings,
  gracePeriodSeconds?: number,
): Promise<KubeObject[]> {
  const objects = await findTargets(cluster, target, around);
  await Promise.all(
    objects.map((each) => cluster.delete(refOf(each), { uid: each.metadata.uid, gracePeriodSeconds })),
  );
  return objects;
}

/** Masks the values of every Secret in the namespace. A test's messages often end up in a public log. */
export async function namespaceRedactor(cluster: Cluster): Promise<Redact> {
  const query = { apiVersion: 'v1', kind: 'Secret', namespace: cluster.namespace };
  const secrets = await cluster.list<{ data?: Record<string, string> }>(query);
  const encoded = secrets.flatMap(({ data = {} }) => Object.values(data));
  return redactorOf(encoded.map((value) => Buffer.from(value, 'base64').toString()));
}
