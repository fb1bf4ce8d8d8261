import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import type { Api } from '../api.ts';
import { pause } from '../images/busybox.ts';
import { clusterDomain, nodeAddress, type NodePlace, type Settings } from '../settings.ts';
import { type Components, flags } from './components.ts';

export async function startContainerd(
  { cniPlugins }: Settings,
  { folder, podRange }: NodePlace,
  components: Components,
) {
  const ipam = { type: 'host-local', subnet: podRange, dataDir: '/run/cni-addresses' };
  const bridge = { type: 'bridge', bridge: 'cni0', isDefaultGateway: true, hairpinMode: true, ipam };
  await mkdir('cni', { recursive: true });
  await writeFile(
    'cni/pods.conflist',
    JSON.stringify({ cniVersion: '1.0.0', name: 'pods', plugins: [bridge] }),
  );
  const quoted = (name: string) => JSON.stringify(`${folder}/${name}`);
  await writeFile(
    'containerd.toml',
    `version = 2
    root = ${quoted('containerd')}
    disabled_plugins = ["io.containerd.internal.v1.opt"]
    [grpc]
    address = ${quoted('containerd.sock')}
    [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "${pause.name}"
    disable_apparmor = true
    restrict_oom_score_adj = true # lowering a score needs a capability that sandboxes often withhold
    [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = ${JSON.stringify(cniPlugins)}
    conf_dir = ${quoted('cni')}
    `,
  );
  // A node that was killed has left its socket behind.
  await rm('containerd.sock', { force: true });
  components.start('containerd', flags({ config: 'containerd.toml', 'log-level': 'warn' }));
  await components.waitFor('containerd', () => existsSync('containerd.sock'));
}

export async function isNodeReady(api: Api, name: string) {
  const { status } = await api.get(`/api/v1/nodes/${name}`);
  return status.conditions.some((it: Record<string, string>) => it.type === 'Ready' && it.status === 'True');
}

/** The kubelet renews its Lease four times in its duration. Several beats must fit into a lost node's grace period. */
const quickHeartbeat = { nodeLeaseDurationSeconds: 8, nodeStatusUpdateFrequency: '3s' };

export async function startKubelet(settings: Settings, place: NodePlace, components: Components) {
  const { folder } = place;
  const limits = await readFile('/proc/self/limits', 'utf8');
  const configuration = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    containerRuntimeEndpoint: `unix://${folder}/containerd.sock`,
    // Only the sealed network reaches it.
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    clusterDNS: [nodeAddress],
    clusterDomain,
    resolvConf: '',
    podLogsDir: `${folder}/pod-logs`,
    volumePluginDir: `${folder}/flex`,
    maxPods: 500,
    kubeAPIQPS: 500,
    kubeAPIBurst: 1000,
    // The machine is not the kubelet's to manage.
    cgroupDriver: 'cgroupfs',
    cgroupsPerQOS: false,
    // Without a cgroup for each pod, the kubelet crashes in its resize code after a pod is deleted with no grace period.
    featureGates: { InPlacePodVerticalScaling: false },
    enforceNodeAllocatable: [],
    oomScoreAdj: 0,
    maxOpenFiles: Number(/Max open files\s+\S+\s+(\d+)/.exec(limits)?.[1]),
    failSwapOn: false,
    imageGCHighThresholdPercent: 100,
    evictionHard: { 'memory.available': '1Mi' },
    localStorageCapacityIsolation: false,
    ...(settings.nodes > 1 && quickHeartbeat),
  };
  await mkdir('pod-logs', { recursive: true });
  await writeFile('kubelet.json', JSON.stringify(configuration));
  components.start(
    'kubelet',
    flags({
      kubeconfig: `${folder}/components.kubeconfig`,
      config: `${folder}/kubelet.json`,
      'node-ip': place.address,
      'root-dir': `${folder}/kubelet`,
      'cert-dir': `${folder}/kubelet/pki`,
      'housekeeping-interval': '60s',
    }),
  );
}

/** It needs the Node that the kubelet registers, and is slow to ask again. */
export function startKubeProxy({ folder, allPods }: NodePlace, components: Components) {
  components.start(
    'kube-proxy',
    flags({
      kubeconfig: `${folder}/components.kubeconfig`,
      'cluster-cidr': allPods,
      'oom-score-adj': 0,
      'conntrack-max-per-core': 0,
      'iptables-min-sync-period': '200ms',
    }),
  );
}
