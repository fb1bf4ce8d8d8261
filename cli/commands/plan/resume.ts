// The command that continues an unfinished run, or runs a failed plan again.
import type { Command } from 'commander';
import { connect } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import { examples, instanceOption, type RunChoice, runOption } from '../../options/options.ts';
import { addRunOptions, runAndReport, type RunFlags } from '../run-and-report.ts';

export function define(command: Command): void {
  addRunOptions(command.addOption(instanceOption()).addOption(runOption()))
    .addHelpText('after', examples('kplan plan resume --instance shop'))
    .action(async (options: RunChoice & RunFlags) => {
      const { run } = options;
      const client = await connect(options);
      const instance = await chooseInstance(client, options, { changes: true });
      await runAndReport(client, options, {
        instance,
        verb: 'will resume',
        act: (runOptions) => client.resume({ instance, run }, runOptions),
      });
    });
}
