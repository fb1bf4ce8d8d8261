// The command that lists an Instance's runs, with what each changed and who asked for it.
import type { Command } from 'commander';
import { connect, type PlanRun } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import {
  examples,
  instanceOption,
  type InstanceOptions,
  nameOption,
  outputOption,
  type OutputOptions,
} from '../../options/options.ts';
import { printList } from '../../output/data.ts';
import { printLines } from '../../output/line.ts';
import { printError } from '../../output/print.ts';
import { historyTable } from '../../output/run/history.ts';

interface HistoryOptions extends InstanceOptions, OutputOptions {
  name?: string;
  run?: string;
  verbose?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(instanceOption())
    .addOption(nameOption('--name <plan>', 'only the runs of this plan'))
    .addOption(nameOption('--run <name>', 'only this run'))
    .option('--verbose', 'show every changed parameter, with its whole value')
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan plan history --instance shop',
        'kplan plan history --instance shop --name backup -o json',
      ),
    )
    .action(history);
}

async function history(options: HistoryOptions): Promise<void> {
  const client = await connect(options);
  const all = await client.history({ instance: await chooseInstance(client, options) });
  const isWanted = ({ spec, metadata }: PlanRun): boolean =>
    spec.plan === (options.name ?? spec.plan) && metadata.name === (options.run ?? metadata.name);
  if (options.output) return printList(all.filter(isWanted), options.output);
  if (!all.some(isWanted)) return printError('No runs found.');
  printLines(
    historyTable(all, isWanted, { now: client.now(), verbose: options.verbose ?? options.run !== undefined }),
  );
}
