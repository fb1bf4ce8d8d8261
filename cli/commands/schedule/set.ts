// The command that adds or changes a schedule.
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
  repeatedOption,
} from '../../options/options.ts';
import { addValueOptions, givenValues, type ValueOptions } from '../../options/values.ts';
import { printData } from '../../output/data.ts';
import { printLines } from '../../output/line.ts';
import { planOption, scheduleTable, warnOfProblems } from './report.ts';

interface Options extends InstanceOptions, OutputOptions, ValueOptions {
  plan: string;
  cron?: string;
  timeZone?: string;
  reset?: string[];
  add?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(planOption())
    .addOption(nameOption('--cron <time>', "five cron fields in quotes, such as '0 3 * * *', or @daily"))
    .addOption(
      nameOption('--time-zone <zone>', 'a time zone such as Europe/Paris (default: as before, or UTC)'),
    )
    .addOption(instanceOption());
  addValueOptions(command)
    .addOption(repeatedOption('--reset <KEY>', 'return an argument to its default; others stay as they were'))
    .option('--add', "add a further schedule for the plan, and leave the plan's others")
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        "kplan schedule set --instance shop --plan backup --cron '0 3 * * *' --time-zone Europe/Paris",
        'kplan schedule set --instance shop --plan backup --cron @weekly -p FULL=true --add',
      ),
    )
    .action(async (options: Options) => {
      const { plan, cron, timeZone, reset, add, output } = options;
      const client = await connect(options);
      const instance = await chooseInstance(client, options, { changes: true });
      const args = givenValues(options);
      const schedule = await client.setSchedule({ instance, plan, cron, timeZone, args, reset, add });
      if (output) await printData(schedule, output);
      else printLines(scheduleTable([schedule], client.now()));
      warnOfProblems([schedule]);
    });
}
