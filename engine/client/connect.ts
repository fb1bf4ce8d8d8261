// The functions that a program starts with.
import type { ChartChoice } from '../api/charts.ts';
import { connectCluster } from '../operations/connect-cluster.ts';
import type { Client } from './client.ts';
import { clientOn } from './cluster-client.ts';
import type { ConnectOptions, InstallRequest, LoadedPackage } from './types/requests.ts';
import type { Manifests } from './types/results.ts';

/** Reads the kubeconfig. It sends no request. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  return clientOn(await connectCluster(options));
}

/** Reads and verifies a package once, for use in many requests. It takes what `kplan install` takes. */
export async function loadPackage(reference: string, choice?: ChartChoice): Promise<LoadedPackage> {
  return (await import('./packages.ts')).load(reference, choice);
}

/** Makes the manifests of a new Instance with no cluster. They name a namespace only if the request does. */
export async function installManifests(request: InstallRequest): Promise<Manifests> {
  return (await import('./manifests.ts')).installManifests(request);
}
