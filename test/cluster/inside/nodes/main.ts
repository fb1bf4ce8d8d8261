// The process that is one node of several. It runs in the node's folder and namespaces, and starts its programs.
import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { setPriority } from 'node:os';
import { pipeline } from 'node:stream';
import { Api } from '../../api.ts';
import { type Settings, severalNodes } from '../../settings.ts';
import { Components } from '../components.ts';
import { startContainerd, startKubelet, startKubeProxy } from '../real-node.ts';
import { furnishSandbox, sh } from '../sandbox.ts';

const settings: Settings = JSON.parse(readFileSync('../settings.json', 'utf8'));
const place = severalNodes(settings).find(({ name }) => name === process.argv[2])!;

/** An HTTP proxy on a socket in the node's folder, through which tests connect from this node's side of a cut. */
async function serveConnections() {
  await rm('proxy.sock', { force: true });
  createServer()
    .on('connect', ({ url }, client) => {
      const { hostname, port } = new URL(`tcp://${url}`);
      const server = connect({ host: hostname, port: Number(port), noDelay: true }, () =>
        client.write('HTTP/1.1 200 Connected\r\n\r\n'),
      );
      pipeline(client, server, client, () => {});
      client.on('end', () => server.connecting && server.destroy());
    })
    .listen('proxy.sock');
}

async function start() {
  // The node's cgroup has its priority. Within it, the kubelet must not go before the pods.
  setPriority(0);
  const components = new Components();
  const api = new Api('components.kubeconfig');
  await furnishSandbox(place);
  await startContainerd(settings, place, components);
  await startKubelet(settings, place, components);
  await components.waitFor('the Node', () => api.get(`/api/v1/nodes/${place.name}`));
  startKubeProxy(place, components);
  await components.waitFor('Service routing', async () =>
    (await sh('iptables-save -t nat')).includes('KUBE-SEP'),
  );
  await serveConnections();
  process.send!('ready');
}

start().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
