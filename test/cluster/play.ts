// `npm run cluster`: a cluster to play with.
import { parseArgs } from 'node:util';
import { clusterIn, startCluster } from './cluster.ts';
import { say } from './command.ts';

const { values } = parseArgs({
  options: { detach: { type: 'boolean' }, stop: { type: 'string' }, audit: { type: 'boolean' } },
});
const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

if (values.stop) {
  await clusterIn(values.stop).stop();
} else {
  const { folder, kubeconfig, bin } = await startCluster({ detached: values.detach, audit: values.audit });
  console.log(
    `export KUBECONFIG=${quote(kubeconfig)} KPLAN_TEST_KUBECONFIG=${quote(kubeconfig)} PATH=${quote(bin)}:"$PATH"`,
  );
  if (values.detach) say(`up. To stop it: npm run cluster -- --stop ${folder}`);
  else {
    say('up. Paste the line above into another shell; Ctrl-C here stops the cluster');
    setInterval(() => {}, 2 ** 30);
  }
}
