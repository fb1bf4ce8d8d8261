import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from './command.ts';
import { clusterDomain, componentUser, nodeAddress, type Settings, severalNodes } from './settings.ts';

function writeKubeconfig(folder: string, file: string, host: string, token: string) {
  const cluster = { server: `https://${host}`, 'certificate-authority': join(folder, 'tls.crt') };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'test',
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'admin', user: { token } }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'admin', namespace: 'default' } }],
  };
  return writeFile(join(folder, file), JSON.stringify(config, null, 2), { mode: 0o600 });
}

/** One self-signed key serves TLS, signs ServiceAccount tokens and vouches for client certificates. */
export async function writeCertificate(folder: string) {
  const names = ['localhost', 'kubernetes.default.svc', `kubernetes.default.svc.${clusterDomain}`];
  const addresses = ['127.0.0.1', nodeAddress, '10.96.0.1'];
  const subjects = [...names.map((name) => `DNS:${name}`), ...addresses.map((address) => `IP:${address}`)];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'prime256v1' });
  await writeFile(join(folder, 'tls.key'), privateKey.export({ type: 'sec1', format: 'pem' }), {
    mode: 0o600,
  });
  const certificate = `-x509 -days 365 -subj /CN=kubernetes -addext subjectAltName=${subjects.join(',')}`;
  await run(`openssl req -key tls.key ${certificate} -out tls.crt`.split(' '), { cwd: folder });
}

export async function writeCredentials(settings: Settings, outsidePort: number) {
  const { folder, port } = settings;
  await writeCertificate(folder);
  const admin = randomBytes(16).toString('hex');
  const component = randomBytes(16).toString('hex');
  const tokens = `${admin},admin,admin,system:masters\n${component},${componentUser},component,system:masters\n`;
  await writeFile(join(folder, 'tokens.csv'), tokens, { mode: 0o600 });
  await writeKubeconfig(folder, 'kubeconfig', `127.0.0.1:${outsidePort}`, admin);
  await writeKubeconfig(folder, 'components.kubeconfig', `127.0.0.1:${port}`, component);
  for (const { name } of severalNodes(settings)) {
    await writeKubeconfig(folder, `${name}/components.kubeconfig`, `${nodeAddress}:${port}`, component);
  }
}
