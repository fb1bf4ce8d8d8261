// The command that stops a run.
import type { Command } from 'commander';
import { connect } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import { examples, instanceOption, type RunChoice, runOption } from '../../options/options.ts';
import { addRunOptions, runAndReport, type RunFlags } from '../run-and-report.ts';

export function define(command: Command): void {
  command
    .addOption(instanceOption())
    .addOption(runOption())
    .option('--force', 'also stop an atomic phase or step that has started');
  addRunOptions(command)
    .addHelpText(
      'after',
      examples('kplan plan cancel --instance shop', 'kplan plan cancel --instance shop --force'),
    )
    .action(async (options: RunChoice & RunFlags & { force?: boolean }) => {
      const { run, force } = options;
      const client = await connect(options);
      const instance = await chooseInstance(client, options, { changes: true });
      await runAndReport(client, options, {
        instance,
        // Once the run has stopped, a resume would start a new run of its plan.
        continuation: 'plan cancel',
        verb: 'is asked to stop',
        act: (runOptions) => client.cancel({ instance, run, force }, runOptions),
      });
    });
}
