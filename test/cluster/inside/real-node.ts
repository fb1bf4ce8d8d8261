import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import type { Api } from '../api.ts';
import { pause } from '../images/busybox.ts';
import { clusterDomain, nodeAddress, nodeName, podRange, type Settings } from '../settings.ts';
import { type Components, flags } from './components.ts';

export async function startContainerd({ folder, cniPlugins }: Settings, components: Components) {
  const ipam = { type: 'host-local', subnet: podRange, dataDir: '/run/cni-addresses' };
  const bridge = { type: 'bridge', bridge: 'cni0', isDefaultGateway: true, hairpinMode: true, ipam };
  await mkdir('cni');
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
  components.start('containerd', flags({ config: 'containerd.toml', 'log-level': 'warn' }));
  await components.waitFor('containerd', () => existsSync('containerd.sock'));
}

export async function startKubelet({ folder }: Settings, components: Components, api: Api) {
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
  };
  await mkdir('pod-logs');
  await writeFile('kubelet.json', JSON.stringify(configuration));
  const kubeconfig = `${folder}/components.kubeconfig`;
  components.start(
    'kubelet',
    flags({
      kubeconfig,
      config: `${folder}/kubelet.json`,
      'node-ip': nodeAddress,
      'root-dir': `${folder}/kubelet`,
      'cert-dir': `${folder}/kubelet/pki`,
      'housekeeping-interval': '60s',
    }),
  );
  await components.waitFor('the node', async () => {
    const { status } = await api.get(`/api/v1/nodes/${nodeName}`);
    return status.conditions.some(
      (it: Record<string, string>) => it.type === 'Ready' && it.status === 'True',
    );
  });
  components.start(
    'kube-proxy',
    flags({
      kubeconfig,
      'cluster-cidr': podRange,
      'oom-score-adj': 0,
      'conntrack-max-per-core': 0,
      'iptables-min-sync-period': '200ms',
    }),
  );
}
