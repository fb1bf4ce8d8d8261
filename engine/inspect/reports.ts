// Runs doctor and diagnostics for the package or the Instances that a command names.
import { customResourceDefinitions } from '../api/crds.ts';
import { clusterFlagsOf } from '../api/explain/command.ts';
import type { Instance } from '../api/kplan-objects.ts';
import { API_VERSION } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { ConnectionFlags } from '../kube/config/kubeconfig.ts';
import { type ChangeRequest, draftInstall } from '../operations/changes/change.ts';
import { connectCluster } from '../operations/connect-cluster.ts';
import { requireInstance, requirePackage } from '../operations/lookup.ts';
import { loadPackage } from '../sources/load.ts';
import { InputError } from '../util/errors.ts';
import type { Diagnostics } from './diagnostics.ts';
import { type DoctorOptions, type DoctorTarget, examine } from './doctor/doctor.ts';
import type { Finding } from './doctor/finding.ts';

/** With `package`, doctor checks an install under the name `instance`. Without it, it checks that Instance. */
export interface DoctorRequest extends ChangeRequest {
  package?: string;
  instance?: string;
  /** Check the user's own permissions, even if a controller would execute the runs. */
  local?: boolean;
}

function check(
  cluster: Cluster,
  target?: () => Promise<DoctorTarget>,
  options?: Pick<DoctorOptions, 'local' | 'clusterFlags'>,
): Promise<Finding[]> {
  return examine(cluster, {
    definitions: customResourceDefinitions({ selectableFields: false }),
    target,
    ...options,
  });
}

async function targetOf(cluster: Cluster, stored: Instance, serviceAccount?: string): Promise<DoctorTarget> {
  const spec = { ...stored.spec, serviceAccountName: serviceAccount ?? stored.spec.serviceAccountName };
  return { instance: { ...stored, spec }, package: await requirePackage(cluster, spec.operatorVersion) };
}

export async function runDoctor(connection: ConnectionFlags, request: DoctorRequest): Promise<Finding[]> {
  const { instance, serviceAccount, local } = request;
  const options = { local, clusterFlags: clusterFlagsOf(connection) };
  const pkg = request.package === undefined ? undefined : await loadPackage(request.package);
  const cluster = await connectCluster(connection);
  if (pkg) return check(cluster, () => draftInstall(pkg, cluster.namespace, request), options);
  if (instance === undefined) return check(cluster, undefined, options);
  return check(
    cluster,
    async () => targetOf(cluster, await requireInstance(cluster, instance), serviceAccount),
    options,
  );
}

/** Covers one Instance, or all in the namespace. `describe` turns doctor's findings into the text of a file. */
export async function collectDiagnostics(
  connection: ConnectionFlags,
  { instance: name, describe }: { instance?: string; describe: (findings: Finding[]) => string },
): Promise<Diagnostics & { clusterReport: string }> {
  const { gatherDiagnostics } = await import('./diagnostics.ts');
  const cluster = await connectCluster(connection);
  // An Instance that is too broken for doctor is the one that needs a bundle most.
  const report = (instance?: Instance): Promise<string> =>
    check(cluster, instance && (() => targetOf(cluster, instance))).then(describe, (error: unknown) =>
      error instanceof InputError ? `${error.message}\n` : Promise.reject(error),
    );
  const instances = name
    ? [await requireInstance(cluster, name)]
    : await cluster.list<Instance>({
        apiVersion: API_VERSION,
        kind: 'Instance',
        namespace: cluster.namespace,
      });
  const clusterReport = await report();
  const { files, omissions }: Diagnostics = { files: {}, omissions: [] };
  for (const instance of instances) {
    const gathered = await gatherDiagnostics(cluster, instance);
    Object.assign(files, gathered.files, {
      [`${instance.metadata.name}/doctor.txt`]: await report(instance),
    });
    omissions.push(...gathered.omissions);
  }
  return { clusterReport, files, omissions };
}
