// Frees the ports that a renamed object needs. The new object is created before the old one is pruned, so the
// old one may still hold them.
import { groupKind, keyOf, type KubeObject, nameOf, refOf } from '../../api/kube-object.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError } from '../../kube/errors.ts';
import { InputError } from '../../util/errors.ts';
import { ifReadable } from '../observing/gather-evidence.ts';
import { childOf } from '../fields/managed-fields.ts';
import { isKept, ownedSelector, owns } from '../owner.ts';
import type { WriteOptions } from './write-options.ts';

interface Service extends KubeObject {
  spec?: { type?: string; clusterIP?: string; healthCheckNodePort?: number; ports?: { nodePort?: number }[] };
}

/**
 * How far from the old port to search for a free one. The node port range cannot be read, but nearby ports are
 * in it.
 */
const SEARCH = 32;

function isTaken(error: unknown): error is ApiError {
  return (
    error instanceof ApiError && error.status === 422 && error.serverMessage.includes('already allocated')
  );
}

function nodePortsOf({ spec }: Service): number[] {
  return (spec?.ports ?? []).flatMap(({ nodePort }) => nodePort || []);
}

/** Lists the address and the port that cannot be freed, because only node ports can change in a live Service. */
function fixedIn({ spec }: Service): string[] {
  const address = spec?.clusterIP === 'None' ? undefined : spec?.clusterIP;
  const port = spec?.healthCheckNodePort;
  return [...(address ? [`the address ${address}`] : []), ...(port ? [`the health check port ${port}`] : [])];
}

/** Whether the package has dropped the Service, or has given it other ports. */
async function noLongerNeeds(
  holder: Service,
  ports: number[],
  { surroundings }: WriteOptions,
): Promise<boolean> {
  if (!surroundings) return false;
  if (!(await surroundings.isWanted(refOf(holder)))) return !isKept(holder);
  const manifests: Service[] = (surroundings.yielded() as Service[]).filter(
    (each) => groupKind(each) === 'Service' && each.metadata.name === holder.metadata.name,
  );
  const hasOthers = ({ spec }: Service): boolean =>
    !['NodePort', 'LoadBalancer'].includes(spec?.type ?? '') ||
    (spec?.ports ?? []).every(({ nodePort }) => nodePort && !ports.includes(nodePort));
  return manifests.length > 0 && manifests.every(hasOthers);
}

/** Gives the Service another node port in place of `port`. Its address and its load balancer stay. */
async function moveAside(
  cluster: Cluster,
  holder: Service,
  { port, avoid }: { port: number; avoid: number[] },
  fieldManager: string,
): Promise<void> {
  const { resourceVersion } = holder.metadata;
  const near = Array.from({ length: SEARCH }, (_each, index) => [
    port + SEARCH - index,
    port - SEARCH + index,
  ]).flat();
  for (const candidate of near.filter((each) => !avoid.includes(each))) {
    const ports = holder.spec?.ports?.map((each) =>
      each.nodePort === port ? { ...each, nodePort: candidate } : each,
    );
    try {
      await cluster.patch(
        refOf(holder),
        { metadata: { resourceVersion }, spec: { ports } },
        { fieldManager },
      );
      return;
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 422)) throw error;
    }
  }
  throw new InputError(
    `${nameOf(holder)} holds node port ${port}, and no port near it is free to move it to`,
  );
}

/**
 * Given the server's refusal of a Service, frees a node port that another of the Instance's Services no longer needs.
 * Returns the ports concerned, and none if the refusal has another cause. A dry run only returns them.
 */
export async function freeNodePorts(
  cluster: Cluster,
  object: KubeObject,
  error: unknown,
  options: WriteOptions,
): Promise<number[]> {
  if (groupKind(object) !== 'Service' || !isTaken(error)) return [];
  const { owner } = options;
  const service = object as Service;
  const query = { apiVersion: 'v1', kind: 'Service', labelSelector: ownedSelector(owner) };
  const namespaces = [...new Set([owner.namespace, object.metadata.namespace])];
  const lists = await Promise.all(
    namespaces.map((namespace) => ifReadable(cluster.list<Service>({ ...query, namespace }))),
  );
  const siblings = lists
    .flatMap((list) => list ?? [])
    .filter((each) => owns(owner, each) && keyOf(refOf(each)) !== keyOf(refOf(object)));
  const wanted = nodePortsOf(service);
  const freed: number[] = [];
  for (const holder of siblings) {
    const ports = nodePortsOf(holder).filter((port) => wanted.includes(port));
    const [port] = ports;
    const [fixed] = fixedIn(holder).filter((each) => fixedIn(service).includes(each));
    if (fixed ?? (port !== undefined && !(await noLongerNeeds(holder, ports, options)))) {
      throw new InputError(
        `${nameOf(object)} needs ${fixed ?? `node port ${port}`}, which this Instance's ${nameOf(holder)} holds. If that is its old name, remove it first with a Delete task`,
      );
    }
    if (port === undefined) continue;
    freed.push(...ports);
    if (options.dryRun) continue;
    // One port at a time: the caller tries again, and comes back for the next.
    await moveAside(cluster, holder, { port, avoid: wanted }, owner.fieldManager);
    options.warn?.(`${nameOf(holder)} was moved off node port ${port}, which ${nameOf(object)} needs`);
  }
  return freed;
}

/**
 * A dry run frees no port. So this lets the server choose other ports, and then puts `ports` back into its response.
 */
export async function withoutNodePorts(
  object: KubeObject,
  ports: number[],
  write: (object: KubeObject) => Promise<KubeObject>,
): Promise<KubeObject> {
  const copy = structuredClone(object) as Service;
  for (const each of copy.spec?.ports ?? []) if (ports.includes(each.nodePort ?? 0)) delete each.nodePort;
  const result = (await write(copy)) as Service;
  (object as Service).spec?.ports?.forEach(({ nodePort }, index) => {
    if (nodePort) Object.assign(result.spec?.ports?.[index] ?? {}, { nodePort });
  });
  return result;
}

/** Returns the host ports that a workload's pods bind, such as `8080/TCP`. */
export function hostPortsOf(workload: KubeObject): string[] {
  const { spec } = podTemplateOf(workload) ?? {};
  const field = childOf(spec, 'hostNetwork') === true ? 'containerPort' : 'hostPort';
  const ports = (spec?.containers ?? []).flatMap(
    (container) => (childOf(container, 'ports') ?? []) as Record<string, number | string>[],
  );
  return ports.filter((port) => port[field]).map((port) => `${port[field]}/${port.protocol ?? 'TCP'}`);
}
