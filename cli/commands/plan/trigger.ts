// The command that runs a plan.
import type { Command } from 'commander';
import { connect } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import {
  addFleetOptions,
  type FleetOptions,
  hasWavePolicy,
  selectsMany,
  sinceOption,
} from '../../options/fleet.ts';
import { examples, instanceOption, type InstanceOptions, nameOption } from '../../options/options.ts';
import { addValueOptions, givenValues, type ValueOptions } from '../../options/values.ts';
import { addRunOptions, runAndReport, type RunFlags } from '../run-and-report.ts';

export function define(command: Command): void {
  command
    .addOption(nameOption('--name <plan>', 'the plan to run').makeOptionMandatory())
    .addOption(instanceOption());
  addFleetOptions(addRunOptions(addValueOptions(command)), sinceOption())
    .addHelpText(
      'after',
      examples(
        'kplan plan trigger --name validation --instance zookeeper-instance',
        'kplan plan trigger --name restore --instance shop -p BACKUP=monday',
        'kplan plan trigger --name backup -l tier=prod -A',
      ),
    )
    .action(async (options: InstanceOptions & RunFlags & ValueOptions & FleetOptions & { name: string }) => {
      const client = await connect(options);
      const request = { plan: options.name, args: givenValues(options) };
      const inWaves = async (instance: string | undefined): Promise<void> => {
        const { runFleet } = await import('../fleet/run-fleet.ts');
        await runFleet(client, { action: 'trigger', ...request, instance, since: options.since }, options);
      };
      if (selectsMany(options)) return inWaves(options.instance);
      const instance = await chooseInstance(client, options, { changes: true });
      if (hasWavePolicy(options)) return inWaves(instance);
      await runAndReport(client, options, {
        instance,
        act: (runOptions) => client.trigger({ ...request, instance }, runOptions),
      });
    });
}
