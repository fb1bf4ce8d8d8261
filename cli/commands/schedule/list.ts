// The command that lists schedules, with their next run and last results.
import type { Command } from 'commander';
import { connect } from '../../../engine/index.ts';
import {
  type ClusterOptions,
  examples,
  nameOption,
  outputOption,
  type OutputOptions,
} from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { printLines } from '../../output/line.ts';
import { printError } from '../../output/print.ts';
import { scheduleTable, warnOfProblems } from './report.ts';

interface Options extends ClusterOptions, OutputOptions {
  instance?: string;
  selector?: string;
  allNamespaces?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(nameOption('--instance <name>', 'only this Instance (default: all in the namespace)'))
    .addOption(nameOption('-l, --selector <labels>', 'only Instances with these labels'))
    .option('-A, --all-namespaces', 'look in every namespace')
    .addOption(outputOption())
    .addHelpText('after', examples('kplan schedule list', 'kplan schedule list -A -o json'))
    .action(async (options: Options) => {
      const { instance, selector, allNamespaces, output } = options;
      const client = await connect(options);
      const items = await client.listSchedules({ instance, selector, allNamespaces });
      if (output) await printData({ items }, output);
      else if (items.length > 0) printLines(scheduleTable(items, client.now(), { allNamespaces }));
      else printError(`No schedules found${allNamespaces ? '' : ` in namespace ${client.namespace}`}.`);
      warnOfProblems(items);
    });
}
