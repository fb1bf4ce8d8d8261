// Starts a temporary cluster with kplan's CRDs and some test images, and builds kplan from this checkout.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir, symlink } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { type ClusterOptions, startCluster, type TestCluster } from '../test/cluster/cluster.ts';
import { ensureImage, type Image } from '../test/cluster/image.ts';
import { controllerImage } from '../test/cluster/images/controller.ts';
import { bundle, root } from './bundle.ts';

/** A running cluster and the means to run kplan against it. */
export interface Playground {
  cluster: TestCluster;
  /** The folders with kplan and kubectl, to be put at the start of PATH. */
  path: string;
  /** Runs kplan with our standard error, and returns its exit code. `interrupt` stops it as Ctrl-C does. */
  kplan: (args: string[], output?: NodeJS.WriteStream, interrupt?: AbortSignal) => Promise<number>;
}

/** The images that a file in test/cluster/images/ exports. */
export async function imagesOf(name: string): Promise<Image[]> {
  const folder = join(root, 'test/cluster/images');
  const known = (await readdir(folder))
    .filter((file) => file.endsWith('.ts'))
    .map((file) => file.slice(0, -3));
  if (!known.includes(name))
    throw new Error(`there is no test image ${name}; choose from ${known.join(', ')}`);
  const exported = (await import(join(folder, `${name}.ts`))) as Record<string, Image | undefined>;
  const images = Object.values(exported).filter((value): value is Image => value?.layers !== undefined);
  if (images.length === 0) throw new Error(`test/cluster/images/${name}.ts exports no image to load`);
  return images;
}

/** With the image `controller`, which is made from the same build as kplan, the controller is installed too. */
export async function startPlayground(imageFiles: string[], options?: ClusterOptions): Promise<Playground> {
  const images = (await Promise.all(imageFiles.filter((name) => name !== 'controller').map(imagesOf))).flat();
  const cluster = await startCluster(options);
  const bin = join(cluster.folder, 'bin');
  const kplan: Playground['kplan'] = async (args, output = process.stdout, interrupt) => {
    const child = spawn(process.execPath, [join(bin, 'kplan.cjs'), ...args], {
      env: { ...process.env, KUBECONFIG: cluster.kubeconfig },
      stdio: ['ignore', output, 'inherit'],
    });
    interrupt?.addEventListener('abort', () => child.kill('SIGINT'));
    const [code] = (await once(child, 'exit')) as [number | null];
    return code ?? 1;
  };
  try {
    await bundle(bin);
    const init = ['init'];
    if (imageFiles.includes('controller')) {
      if (cluster.node !== 'real') throw new Error('the controller cannot run on a simulated node');
      const controller = controllerImage(join(bin, 'kplan.cjs'));
      images.push(controller);
      init.push('--image', controller.name);
    }
    await symlink('kplan.cjs', join(bin, 'kplan'));
    for (const image of images) await ensureImage(image, cluster.kubeconfig);
    if ((await kplan(init, process.stderr)) !== 0) throw new Error('kplan init failed');
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  return { cluster, path: [bin, cluster.bin].join(delimiter), kplan };
}
