// The command that lists an Instance's runs.
import type { Command } from 'commander';
import { connect } from '../../../engine/index.ts';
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
import { historyTable } from '../../output/listings.ts';
import { printError } from '../../output/print.ts';

export function define(command: Command): void {
  command
    .addOption(instanceOption())
    .addOption(nameOption('--name <plan>', 'only the runs of this plan'))
    .addOption(nameOption('--run <name>', 'only this run'))
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan plan history --instance shop',
        'kplan plan history --instance shop --name backup -o json',
      ),
    )
    .action(async (options: InstanceOptions & OutputOptions & { name?: string; run?: string }) => {
      const client = await connect(options);
      const instance = await chooseInstance(client, options);
      const runs = (await client.history({ instance })).filter(
        ({ spec, metadata }) =>
          spec.plan === (options.name ?? spec.plan) && metadata.name === (options.run ?? metadata.name),
      );
      if (options.output) await printList(runs, options.output);
      else if (runs.length === 0) printError('No runs found.');
      else printLines(historyTable(runs, client.now()));
    });
}
