/** `real` runs containers. `simulated` only reports pods as running. With `none`, pods stay Pending. */
export type NodeKind = 'real' | 'simulated' | 'none';

/** What the supervisor is told, in settings.json of the cluster's folder. */
export interface Settings {
  folder: string;
  node: NodeKind;
  alsoSimulated?: boolean;
  /** Where the API server listens, as seen by the cluster's own programs. */
  port: number;
  audit: boolean;
  /** Outlives the process that started it. */
  detached: boolean;
  apiServerFlags: string[];
  cniPlugins?: string;
}

export const nodeName = 'node';
export const nodeAddress = '10.244.0.1';
export const podRange = '10.244.0.0/22';
export const serviceRange = '10.96.0.0/16';
export const clusterDomain = 'cluster.local';
/**
 * The cluster's own programs act as this user, so that the audit log tells them from the tests.
 * kplan's admission policy knows the garbage collector by this name, as in a real cluster.
 */
export const componentUser = 'system:kube-controller-manager';
