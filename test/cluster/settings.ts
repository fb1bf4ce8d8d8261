/** `real` runs containers. `simulated` only reports pods as running. With `none`, pods stay Pending. */
export type NodeKind = 'real' | 'simulated' | 'none';

/** What the supervisor is told, in settings.json of the cluster's folder. */
export interface Settings {
  folder: string;
  node: NodeKind;
  alsoSimulated?: boolean;
  /** How many real nodes there are. If several, each is a machine of its own, apart from the control plane. */
  nodes: number;
  /** Where the API server listens, as seen by the cluster's own programs. */
  port: number;
  audit: boolean;
  /** Outlives the process that started it. */
  detached: boolean;
  apiServerFlags: string[];
  cniPlugins?: string;
}

export const nodeName = 'node';
/** The address of the API server and of DNS, and of the node where there is only one. */
export const nodeAddress = '10.244.0.1';
export const podRange = '10.244.0.0/22';

/** Where a real node is in the cluster's network, and where its files are. */
export interface NodePlace {
  name: string;
  address: string;
  podRange: string;
  /** The pods' addresses on all nodes. */
  allPods: string;
  folder: string;
}

export function onlyNode(folder: string): NodePlace {
  return { name: nodeName, address: nodeAddress, podRange, allPods: podRange, folder };
}

/** The nodes of a cluster that has several. Each has a link of its own to `gateway`, at the control plane. */
export function severalNodes({ folder, nodes }: Pick<Settings, 'folder' | 'nodes'>) {
  return Array.from({ length: nodes > 1 ? nodes : 0 }, (_, index) => {
    const number = index + 1;
    return {
      name: `node-${number}`,
      address: `10.240.${number}.2`,
      gateway: `10.240.${number}.1`,
      podRange: `10.244.${number * 4}.0/22`,
      allPods: '10.244.0.0/16',
      folder: `${folder}/node-${number}`,
    };
  });
}

export type LinkedNode = ReturnType<typeof severalNodes>[number];

/** What a node can be cut off from. With `peers` and `api`, DNS still answers. */
export type Cut = 'peers' | 'api' | 'all';

export const serviceRange = '10.96.0.0/16';
export const clusterDomain = 'cluster.local';
/**
 * The cluster's own programs act as this user, so that the audit log tells them from the tests.
 * kplan's admission policy knows the garbage collector by this name, as in a real cluster.
 */
export const componentUser = 'system:kube-controller-manager';
