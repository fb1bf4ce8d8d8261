import type { Command } from 'commander';
import { triggerPlan } from '../../../engine/operations/trigger.ts';
import { connect } from '../../connect.ts';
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
      const { instance, name: plan } = options;
      const cluster = await connect(options);
      const request = { instance, plan, args: givenValues(options) };
      await runAndReport(cluster, options, {
        instance,
        act: (runOptions) => triggerPlan(cluster, request, runOptions),
      });
    });
}
