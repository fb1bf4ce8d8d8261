// Checks a package and collects everything that is wrong with it.
import type { ConnectionFlags } from '../kube/config/kubeconfig.ts';
import { type Finding, Findings } from '../package/findings.ts';
import type { Package } from '../package/package.ts';
import { readGivenValues } from '../package/parameters/given-values.ts';
import { verifyFiles } from '../package/verify/verify.ts';
import { readPackageFiles } from '../sources/load.ts';
import { shownReference } from '../sources/locate.ts';

/** Names the cluster for a dry run of the package's objects, and the values to render them with. */
export interface ServerCheck {
  connection: ConnectionFlags;
  assignments: string[];
  files: string[];
}

async function askServer(
  pkg: Package,
  { connection, ...given }: ServerCheck,
  findings: Findings,
): Promise<void> {
  const { verifyOnServer } = await import('./server-verification.ts');
  const { connectCluster } = await import('../operations/connect-cluster.ts');
  const params = await readGivenValues(pkg.parameters, given);
  const cluster = await connectCluster(connection);
  try {
    await verifyOnServer(pkg, cluster, { params, instance: { namespace: cluster.namespace } }, findings);
  } finally {
    cluster.close();
  }
}

/** `name` is the reference without any credentials in it. */
export async function verifyPackage(
  reference: string,
  server?: ServerCheck,
): Promise<{ name: string; findings: readonly Finding[] }> {
  const findings = new Findings();
  const parsed = await verifyFiles(await readPackageFiles(reference, findings), findings, { warnings: true });
  if (server && parsed && !findings.toError()) await askServer(parsed.pkg, server, findings);
  return { name: shownReference(reference), findings: findings.all };
}
