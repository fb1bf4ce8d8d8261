// This module reads the last lines of a container that has crashed.
import type { Problem } from '../../api/kplan-objects.ts';
import type { Pod } from '../../health/built-in-kinds.ts';
import { containersOf } from '../../health/pods/pod-trouble.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { Redact } from '../../util/redact.ts';
import { secretsOfPods } from '../secrets/pod-secrets.ts';

// More lines are read than kept, so that masking sees the whole of a secret that has several lines.
const LINES_READ = 200;
const LINES_KEPT = 10;
const LINE_LENGTH = 300;
// The kubelet answers with these words, and with status 200, once it has removed the container.
const CONTAINER_GONE = 'unable to retrieve container logs for ';

/**
 * Returns the masked lines, or nothing if the container is gone.
 * `maskWith` gets the values of the pod's Secrets, and returns a function that masks them and all other secrets.
 */
export async function crashLogOf(
  { namespace = '', pod: name = '', container }: Problem,
  cluster: Cluster,
  maskWith: (podSecrets: string[]) => Redact,
): Promise<string[] | undefined> {
  const pod = await cluster.get<Pod>({ apiVersion: 'v1', kind: 'Pod', namespace, name });
  const status = pod && containersOf(pod).find((each) => each.name === container);
  if (!status?.state?.terminated && !status?.lastState?.terminated) return undefined;
  const previous = !status.state?.terminated;
  // The lines come from the previous container, so the Secrets are compared with the time when that one started.
  if (previous) status.state = status.lastState;
  const text = await cluster.logs(namespace, name, { container, previous, tailLines: LINES_READ });
  if (text.startsWith(CONTAINER_GONE)) return undefined;
  const { values, unknown } = await secretsOfPods(pod ? [pod] : [], cluster);
  if (unknown) return [`(what the pod printed is not shown, because ${unknown})`];
  return maskWith(values)(text)
    .split(/\r?\n/)
    .filter((line) => line.trim() !== '')
    .slice(-LINES_KEPT)
    .map((line) => (line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line));
}
