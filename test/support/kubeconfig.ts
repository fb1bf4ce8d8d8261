import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { scratchFolder } from './run-folder.ts';

/** The test cluster's kubeconfig. Tests never fall back to the user's own. */
export function testKubeconfig() {
  const path = process.env.KPLAN_TEST_KUBECONFIG;
  if (!path) throw new Error('KPLAN_TEST_KUBECONFIG is not set: name the file *.cluster.test.ts');
  return path;
}

/** Writes a kubeconfig for the same server as `kubeconfig`, with another identity. */
export async function kubeconfigWithToken(kubeconfig: string, token: string, namespace: string) {
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  const { server, caData, caFile, skipTLSVerify, tlsServerName } = config.getCurrentCluster()!;
  const cluster = {
    server,
    'certificate-authority': caFile,
    'certificate-authority-data': caData,
    'insecure-skip-tls-verify': skipTLSVerify || undefined,
    'tls-server-name': tlsServerName,
  };
  const path = join(await scratchFolder(), 'kubeconfig');
  const document = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'test',
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user: { token } }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
  };
  await writeFile(path, JSON.stringify(document), { mode: 0o600 });
  return path;
}
