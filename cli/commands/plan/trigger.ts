// The command that runs a plan.
import type { Command } from 'commander';
import { connect } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import { examples, instanceOption, type InstanceOptions, nameOption } from '../../options/options.ts';
import { addValueOptions, givenValues, type ValueOptions } from '../../options/values.ts';
import { addRunOptions, runAndReport, type RunFlags } from '../run-and-report.ts';

export function define(command: Command): void {
  command
    .addOption(nameOption('--name <plan>', 'the plan to run').makeOptionMandatory())
    .addOption(instanceOption());
  addRunOptions(addValueOptions(command))
    .addHelpText(
      'after',
      examples(
        'kplan plan trigger --name validation --instance zookeeper-instance',
        'kplan plan trigger --name restore --instance shop -p BACKUP=monday',
      ),
    )
    .action(async (options: InstanceOptions & RunFlags & ValueOptions & { name: string }) => {
      const { name: plan } = options;
      const client = await connect(options);
      const instance = await chooseInstance(client, options, { changes: true });
      const request = { instance, plan, args: givenValues(options) };
      await runAndReport(client, options, {
        instance,
        act: (runOptions) => client.trigger(request, runOptions),
      });
    });
}
