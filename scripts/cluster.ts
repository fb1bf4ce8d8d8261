// Implements `npm run cluster`, which starts a cluster to experiment with. It prints only the shell line that
// selects it.
import { parseArgs } from 'node:util';
import { messageOf } from '../engine/util/errors.ts';
import { clusterIn } from '../test/cluster/cluster.ts';
import { say } from '../test/cluster/command.ts';
import { startPlayground } from './playground.ts';

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      image: { type: 'string', multiple: true, default: ['zookeeper'] },
      nodes: { type: 'string', default: '1' },
      audit: { type: 'boolean' },
      detach: { type: 'boolean' },
      stop: { type: 'string' },
    },
  });
  if (values.stop !== undefined) return clusterIn(values.stop).stop();

  const { cluster, path } = await startPlayground(values.image, {
    detached: values.detach,
    audit: values.audit,
    nodes: Number(values.nodes),
  });
  const kubeconfig = quote(cluster.kubeconfig);
  console.log(
    `export KUBECONFIG=${kubeconfig} KPLAN_TEST_KUBECONFIG=${kubeconfig} PATH=${quote(path)}:"$PATH"`,
  );
  if (values.detach) return say(`up. To stop it: npm run cluster -- --stop ${quote(cluster.folder)}`);
  say('up. Paste the line above into another shell. Ctrl-C here stops the cluster');
  setInterval(() => {}, 2 ** 30);
}

await main().catch((error: unknown) => {
  say(messageOf(error));
  process.exitCode = 1;
});
