// Checks a package and collects everything that is wrong with it.
import type { ChartChoice, ChartValuesRequest } from '../api/charts.ts';
import type { ConnectionFlags } from '../kube/config/kubeconfig.ts';
import { type Finding, Findings } from '../package/findings.ts';
import { isLibrary, verifyLibrary } from '../package/libraries/verify-library.ts';
import type { ParsedPackage } from '../package/parse.ts';
import { findYamlFile } from '../package/package-files.ts';
import { readGivenValues } from '../package/parameters/given-values.ts';
import { verifyFiles } from '../package/verify/verify.ts';
import { valuesAsParameter } from '../sources/charts/given-values.ts';
import { readPackageFiles } from '../sources/load.ts';
import { shownReference } from '../sources/reference.ts';
import { InputError } from '../util/errors.ts';

/** Names the cluster for a dry run of the package's objects, and the values to render them with. */
export interface ServerCheck {
  connection: ConnectionFlags;
  assignments: string[];
  files: string[];
  chartValues?: ChartValuesRequest;
}

async function askServer(
  parsed: ParsedPackage,
  { connection, chartValues, ...given }: ServerCheck,
  findings: Findings,
): Promise<void> {
  const { verifyOnServer } = await import('./server-verification.ts');
  const { connectCluster } = await import('../operations/connect-cluster.ts');
  const params = {
    ...(await readGivenValues(parsed.pkg.parameters, given)),
    ...(await valuesAsParameter(parsed.pkg, chartValues)),
  };
  const cluster = await connectCluster(connection);
  try {
    await verifyOnServer(parsed, cluster, { params, instance: { namespace: cluster.namespace } }, findings);
  } finally {
    cluster.close();
  }
}

/** `name` is the reference without any credentials in it. */
export async function verifyPackage(
  reference: string,
  server?: ServerCheck,
  choice?: ChartChoice,
): Promise<{ name: string; findings: readonly Finding[] }> {
  const findings = new Findings();
  const name = shownReference(reference);
  const files = await readPackageFiles(reference, findings, choice);
  if (isLibrary(files)) {
    if (server) throw new InputError(`${name} is a library: use --server on a package that imports it`);
    verifyLibrary(files, findings);
    return { name: `${name} (a library)`, findings: findings.all };
  }
  if (!findYamlFile(files, 'operator'))
    throw new InputError(`${name} is not a package: it has no operator.yaml`);
  const parsed = await verifyFiles(files, findings, { warnings: true });
  if (parsed && !findings.toError()) await (await import('./charts.ts')).verifyCharts(parsed, findings);
  if (server && parsed && !findings.toError()) await askServer(parsed, server, findings);
  return { name, findings: findings.all };
}
