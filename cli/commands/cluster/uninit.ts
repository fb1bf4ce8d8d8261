// The command that removes kplan from a cluster.
import type { Command } from 'commander';
import { allInstances, assertIdle, connectCluster, removeKplan } from '../../../engine/entry-points/setup.ts';
import { counted } from '../../../engine/util/counted.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { confirm } from '../../confirm.ts';
import { Exit, ExitError } from '../../exit.ts';
import { interruption, stoppedWaiting } from '../../interruption.ts';
import { type ClusterOptions, durationOption, examples } from '../../options/options.ts';
import { print } from '../../output/print.ts';

interface Options extends ClusterOptions {
  yes?: boolean;
  force?: boolean;
  timeout?: number;
}

export function define(command: Command): void {
  command
    .option('-y, --yes', 'do not ask')
    .option('--force', 'continue even if a run or a deletion is in progress')
    .addOption(
      durationOption('--timeout <duration>', 'stop waiting after this long; the command can be run again'),
    )
    .addHelpText('after', examples('kplan uninit'))
    .action(uninit);
}

async function uninit(options: Options): Promise<void> {
  if (options.namespace !== undefined)
    throw new InputError('uninit removes kplan from the whole cluster, so it takes no namespace');
  const cluster = await connectCluster(options);
  const instances = await allInstances(cluster);
  if (!options.force) assertIdle(instances);
  if (!options.yes && process.stdin.isTTY)
    await confirm(
      `Remove kplan from ${cluster.server}, and stop managing ${counted(instances.length, 'Instance')}?`,
    );
  const signal = interruption(options.timeout);
  let last = '';
  try {
    await removeKplan(cluster.with({ signal }), (line) => {
      if (line !== last) print((last = line));
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new ExitError(
      Exit.unfinished,
      `${stoppedWaiting(signal)} To continue: kplan uninit. To undo: kplan init`,
    );
  }
  print('kplan is removed. The applications keep running. To manage them again: kplan init');
}
