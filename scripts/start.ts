// Implements `npm start`: it installs ZooKeeper on a temporary cluster, validates it, and removes the cluster.
// With --ui, it serves the web view of that cluster until Ctrl-C.
import { parseArgs } from 'node:util';
import { Exit } from '../cli/exit.ts';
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

/** The view also opens after a failure, since it shows what went wrong. */
async function demonstrateWithView(playground: Playground, flags: string[]): Promise<number> {
  const shown = await demonstrate(playground);
  const interrupted = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupted.abort());
  console.log(`\n$ kplan ${['ui', ...flags].join(' ')}`);
  const code = await playground.kplan(['ui', ...flags], process.stdout, interrupted.signal);
  // A run that Ctrl-C has left unfinished goes with the cluster.
  return shown || (code === Exit.unfinished ? 0 : code);
}

try {
  const { values } = parseArgs({
    options: { ui: { type: 'boolean' }, 'no-open': { type: 'boolean' }, port: { type: 'string' } },
  });
  const flags = [
    ...(values['no-open'] ? ['--no-open'] : []),
    ...(values.port ? ['--port', values.port] : []),
  ];
  const playground = await startPlayground(['zookeeper']);
  const shown = values.ui ? demonstrateWithView(playground, flags) : demonstrate(playground);
  process.exitCode = await shown.finally(playground.cluster.stop);
} catch (error) {
  say(messageOf(error));
  process.exitCode = 1;
}
