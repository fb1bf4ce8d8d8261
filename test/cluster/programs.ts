// Fetches the cluster's programs into the cache: from conda-forge, or else from each project's releases.
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from './cache.ts';
import { findProgram, run, say } from './command.ts';
import { condaClient, installConda } from './conda.ts';
import { requirePrograms, unpackDebian } from './debian.ts';
import { download } from './download.ts';
import { kubernetesRelease } from './release.ts';

const versions = { etcd: '3.6.5' };
export const HELM_VERSIONS = { 3: '3.19.0', 4: '4.2.0' };
export const architecture = process.arch === 'x64' ? 'amd64' : process.arch;

function fetchPrograms(name: string, packages: string[], fromReleases: (bin: string) => Promise<unknown>) {
  const fill = async (folder: string) => {
    say(`fetching ${name} into ${folder}`);
    if (condaClient) return installConda(packages, folder);
    await mkdir(join(folder, 'bin'));
    return fromReleases(join(folder, 'bin'));
  };
  return cached(name, fill).then((folder) => join(folder, 'bin'));
}

async function downloadArchive(url: string, checksums: string, bin: string) {
  const archive = join(bin, 'archive.tgz');
  await download(url, checksums, archive);
  await run(['tar', '-xzf', archive, '-C', bin, '--strip-components=1', '--no-same-owner']);
  await rm(archive);
}

/** The folder with kubectl, the control plane and the node's programs. */
export function ensureKubernetes() {
  const version = kubernetesRelease();
  const packages = ['server', 'node', 'client'].map((part) => `kubernetes-${part}=${version}`);
  const programs = 'kubectl kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy';
  return fetchPrograms(`kubernetes-${version}`, packages, (bin) =>
    Promise.all(
      programs.split(' ').map((program) => {
        const url = `https://dl.k8s.io/release/v${version}/bin/linux/${architecture}/${program}`;
        return download(url, `${url}.sha256`, join(bin, program));
      }),
    ),
  );
}

/** The folder with etcd: Debian's where there is apt, since conda-forge's is older still. */
export async function ensureEtcd() {
  const release = `https://github.com/etcd-io/etcd/releases/download/v${versions.etcd}`;
  const archive = `${release}/etcd-v${versions.etcd}-linux-${architecture}.tar.gz`;
  const root = await cached('etcd', async (folder) => {
    say(`fetching etcd into ${folder}`);
    if (findProgram('apt-get')) return unpackDebian(['etcd-server'], folder);
    await mkdir(join(folder, 'usr/bin'), { recursive: true });
    return downloadArchive(archive, `${release}/SHA256SUMS`, join(folder, 'usr/bin'));
  });
  return join(root, 'usr/bin');
}

/** The path of Helm 3 or Helm 4. */
export async function ensureHelm(major: 3 | 4 = 4) {
  const version = HELM_VERSIONS[major];
  const archive = `https://get.helm.sh/helm-v${version}-linux-${architecture}.tar.gz`;
  const bin = await fetchPrograms(`helm-${version}`, [`kubernetes-helm=${version}`], (folder) =>
    downloadArchive(archive, `${archive}.sha256sum`, folder),
  );
  return join(bin, 'helm');
}

/** Unpacked and not installed: Debian's containerd would start a service, and conflicts with Docker's. */
export async function ensureContainerRuntime() {
  await requirePrograms({ ip: 'iproute2', iptables: 'iptables' });
  const root = await cached('container-runtime', (folder) => {
    say(`fetching containerd into ${folder}`);
    return unpackDebian(['containerd', 'runc', 'containernetworking-plugins'], folder);
  });
  return { bin: join(root, 'usr/bin'), sbin: join(root, 'usr/sbin'), cni: join(root, 'usr/lib/cni') };
}

/** The path of shellcheck: the machine's own, or else Debian's. */
export async function ensureShellcheck() {
  const own = findProgram('shellcheck');
  if (own) return own;
  if (!findProgram('apt-get')) throw new Error('shellcheck is needed: install it, and run the tests again');
  return join(
    await cached('shellcheck', (folder) => unpackDebian(['shellcheck'], folder)),
    'usr/bin/shellcheck',
  );
}

/** The path of promtool: the machine's own, or else Debian's, or else conda-forge's. */
export async function ensurePromtool() {
  const own = findProgram('promtool');
  if (own) return own;
  if (!findProgram('apt-get'))
    return join(
      await cached('promtool-conda', (folder) => installConda(['prometheus'], folder)),
      'bin/promtool',
    );
  const root = await cached('promtool', async (folder) => {
    say(`fetching promtool into ${folder}`);
    await unpackDebian(['prometheus'], folder);
    // Since Debian 13 it is a package of its own.
    if (!existsSync(join(folder, 'usr/bin/promtool'))) await unpackDebian(['promtool'], folder);
  });
  return join(root, 'usr/bin/promtool');
}
