// The command that removes a schedule.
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
import { printData } from '../../output/data.ts';
import { print } from '../../output/print.ts';
import { planOption } from './report.ts';

export function define(command: Command): void {
  command
    .addOption(planOption())
    .addOption(nameOption('--cron <time>', 'which schedule, if the plan has several'))
    .addOption(instanceOption())
    .addOption(outputOption())
    .addHelpText('after', examples('kplan schedule remove --instance shop --plan backup'))
    .action(async (options: InstanceOptions & OutputOptions & { plan: string; cron?: string }) => {
      const { plan, output } = options;
      const client = await connect(options);
      const instance = await chooseInstance(client, options, { changes: true });
      const items = await client.removeSchedule({ instance, plan, cron: options.cron });
      if (output) return printData({ items }, output);
      for (const { cron, timeZone, fromPackage } of items) {
        const schedule = `schedule "${cron}" (${timeZone}) of plan ${plan}`;
        print(
          fromPackage
            ? `Switched off the package's ${schedule} for Instance ${instance}.`
            : `Removed the ${schedule} from Instance ${instance}.`,
        );
      }
      for (const left of await client.listSchedules({ instance })) {
        if (left.plan === plan && left.fromPackage)
          print(`The package's schedule "${left.cron}" applies again. Remove it too to switch it off.`);
      }
    });
}
