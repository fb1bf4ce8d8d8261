import { run } from '../command.ts';
import { debianLayer, type Layer } from '../layers.ts';
import { debianBase } from './debian-base.ts';

const home = '/usr/lib/jvm/default-java';
const packages = debianLayer('jre', ['default-jre-headless'], {
  'usr/bin/java': { link: `${home}/bin/java` },
  'usr/bin/keytool': { link: `${home}/bin/keytool` },
  // JAVA_HOME in Eclipse Temurin's images, on which ZooKeeper's and Kafka's are built.
  'opt/java/openjdk': { link: home },
  proc: { folder: 0o555 },
});

const runtime: Layer = {
  ...packages,
  fill: async (root) => {
    await packages.fill(root);
    // The package's own script makes this archive of classes, which shortens every start of a JVM.
    await run([
      'unshare',
      '--pid',
      '--fork',
      '--mount-proc',
      `--root=${root}`,
      '/usr/bin/java',
      '-Xshare:dump',
    ]);
  },
};

/** The layers below any Java server: a shell, and Debian's JRE with `java` on PATH. */
export const jre = [debianBase, runtime];
