// Implements `npm start`: it installs ZooKeeper on a temporary cluster, validates it, and removes the cluster.
import { messageOf } from '../engine/util/errors.ts';
import { say } from '../test/cluster/command.ts';
import { type Playground, startPlayground } from './playground.ts';

async function demonstrate({ cluster, kplan }: Playground): Promise<number> {
  const show = (command: string): Promise<number> => {
    console.log(`\n$ kplan ${command}`);
    return kplan(command.split(' '));
  };
  const code = await show('install zookeeper');
  if (code !== 0) return code;
  if (cluster.node === 'real') return show('plan trigger --name=validation --instance=zookeeper-instance');
  say(
    'the node is simulated, so no ZooKeeper is running and validation was NOT run. As root on Debian, both are',
  );
  return 0;
}

try {
  const playground = await startPlayground(['zookeeper']);
  process.exitCode = await demonstrate(playground).finally(playground.cluster.stop);
} catch (error) {
  say(messageOf(error));
  process.exitCode = 1;
}
