// The process that is the cluster: it runs in the cluster's folder, starts every program and ends them all.
import { readFileSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect, type Server } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Api } from '../api.ts';
import { nodeName, onlyNode, type Settings } from '../settings.ts';
import { Components, favourThisSession } from './components.ts';
import { startControlPlane, whenApiServerIsReady } from './control-plane.ts';
import { serveDns } from './dns.ts';
import { Machines } from './nodes/machines.ts';
import { isNodeReady, startContainerd, startKubelet, startKubeProxy } from './real-node.ts';
import { furnishSandbox, removeContainers } from './sandbox.ts';
import { simulateNode } from './simulated-node.ts';
import { provideVolumes } from './volumes.ts';

const settings: Settings = JSON.parse(readFileSync('settings.json', 'utf8'));
const components = new Components();
const api = new Api('components.kubeconfig');
const place = onlyNode(settings.folder);
const machines = settings.nodes > 1 ? new Machines(settings, components, api) : undefined;
let furnished = false;
let ready = false;

function forwardToApiServer(door: Server) {
  door.on('connection', (client) => {
    const server = connect({ host: '127.0.0.1', port: settings.port, noDelay: true });
    pipeline(client.setNoDelay(), server, client, () => {});
  });
}

async function startOnlyNode() {
  await startKubelet(settings, place, components);
  await components.waitFor('the node', () => isNodeReady(api, nodeName));
  startKubeProxy(place, components);
}

async function start(door?: Server) {
  if (door) {
    await furnishSandbox(place);
    furnished = true;
    forwardToApiServer(door);
    if (!machines) await startContainerd(settings, place, components);
  }
  await favourThisSession();
  await startControlPlane(settings, components, api);
  await provideVolumes(api, settings);
  if (door) {
    serveDns(api);
    await (machines ? machines.start() : startOnlyNode());
  }
  if (settings.node === 'simulated') await simulateNode(api);
  if (door && settings.alsoSimulated) await simulateNode(api, 'simulated');
  await components.waitFor('the controller manager', () =>
    api.get('/api/v1/namespaces/default/serviceaccounts/default'),
  );
  ready = true;
}

let stopping: Promise<never> | undefined;
function stop() {
  stopping ??= components
    .stop()
    .then(() => (furnished ? (machines?.stop() ?? removeContainers()) : undefined))
    .catch(console.error)
    .then(() => process.exit());
}

function copyEtcd(from: string, to: string) {
  return components.whileDown(['etcd', 'kube-apiserver'], async () => {
    // A killed etcd leaves its sockets behind.
    await Promise.all(['etcd:1', 'etcd:2'].map((socket) => rm(socket, { force: true })));
    await rm(to, { recursive: true, force: true });
    await cp(from, to, { recursive: true });
  });
}

async function obey({ pathname, searchParams }: URL) {
  if (pathname === '/stop') return void setTimeout(stop, 50);
  if (pathname === '/node' && machines) return machines.obey(searchParams);
  if (pathname === '/restart-api-server') {
    await components.whileDown(['kube-apiserver'], () => sleep(Number(searchParams.get('downFor'))));
  } else if (pathname === '/save-etcd') {
    await copyEtcd('etcd', 'etcd-saved');
  } else if (pathname === '/restore-etcd') {
    await copyEtcd('etcd-saved', 'etcd');
  } else {
    throw new Error(`no such request: ${pathname}`);
  }
  await whenApiServerIsReady(components, api);
}

createServer((request, response) => {
  obey(new URL(request.url!, 'http://cluster')).then(
    () => response.end(),
    (error: unknown) => response.writeHead(500).end(String(error)),
  );
}).listen('control.sock');

const tell = (message: object) => process.connected && process.send!(message);
process.once('message', (_start, door) => {
  start(door as Server | undefined).then(
    () => tell({ ready: true }),
    (error: Error) => tell({ error: error.message }),
  );
});
// The channel closes however our owner ends, even by SIGKILL.
process.on('disconnect', () => !(settings.detached && ready) && stop());
if (!process.connected) stop();
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, stop);
