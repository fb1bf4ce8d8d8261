import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { run } from './command.ts';
import { buildLayer, type Layer, sha256 } from './layers.ts';
import { withLock } from './lock.ts';
import { architecture, ensureContainerRuntime } from './programs.ts';

export interface Image {
  /** In full, as the kubelet asks for it: `docker.io/library/zookeeper:3.9`. */
  name: string;
  layers: Layer[];
  /** As in an OCI image's configuration. */
  config?: { Env?: string[]; Entrypoint?: string[]; Cmd?: string[]; User?: string; WorkingDir?: string };
}

const defaultPath = 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

export async function buildImage({ layers, config = {} }: Image) {
  const built = await Promise.all(layers.map(buildLayer));
  const { Env = [] } = config;
  const configuration = JSON.stringify({
    architecture,
    os: 'linux',
    config: { ...config, Env: Env.some((pair) => pair.startsWith('PATH=')) ? Env : [defaultPath, ...Env] },
    rootfs: { type: 'layers', diff_ids: built.map(({ digest }) => `sha256:${digest}`) },
  });
  return { built, configuration };
}

/**
 * Builds an image and loads it into the cluster of that kubeconfig, unless it is there already.
 * Returns false where it cannot: a simulated node runs nothing, and someone else's cluster pulls its own.
 */
export async function ensureImage(image: Image, kubeconfig = process.env.KPLAN_TEST_KUBECONFIG) {
  if (!kubeconfig)
    throw new Error(`no test cluster to load ${image.name} into: KPLAN_TEST_KUBECONFIG is not set`);
  const folders = await nodeFolders(dirname(kubeconfig));
  if (folders.length === 0) return false;
  const content = await buildImage(image);
  await Promise.all(folders.map((folder) => load(image, content, folder)));
  return true;
}

/** The folders of a cluster's real nodes. An only node uses the cluster's own. */
async function nodeFolders(cluster: string) {
  const several = (await readdir(cluster)).filter((name) => name.startsWith('node-'));
  const folders = [cluster, ...several.map((name) => join(cluster, name))];
  return folders.filter((folder) => existsSync(join(folder, 'containerd.sock')));
}

async function load(
  image: Image,
  { built, configuration }: Awaited<ReturnType<typeof buildImage>>,
  folder: string,
) {
  const socket = join(folder, 'containerd.sock');
  const ctr = join((await ensureContainerRuntime()).bin, 'ctr');
  const loaded = join(folder, `image-${sha256(image.name).slice(0, 12)}`);
  await withLock(loaded, async () => {
    if ((await readFile(loaded, 'utf8').catch(() => '')) === configuration) return;
    const cwd = await mkdtemp(`${loaded}-`);
    const Layers = built.map((_, index) => `${index}.tar`);
    const manifest = [{ Config: 'config.json', RepoTags: [image.name], Layers }];
    await Promise.all([
      ...built.map(({ archive }, index) => symlink(archive, join(cwd, Layers[index]!))),
      writeFile(join(cwd, 'config.json'), configuration),
      writeFile(join(cwd, 'manifest.json'), JSON.stringify(manifest)),
    ]);
    const script = 'set -o pipefail; tar -ch -- * | "$0" --address "$1" -n k8s.io images import -';
    await run(['bash', '-c', script, ctr, socket], { cwd }).finally(() => rm(cwd, { recursive: true }));
    await writeFile(loaded, configuration);
  });
}
