import type { Command } from 'commander';
import { cancelRun } from '../../../engine/operations/run-control.ts';
import { connect } from '../../connect.ts';
import { examples, instanceOption, type RunChoice, runOption } from '../../options/options.ts';
import { addRunOptions, runAndReport, type RunFlags } from '../run-and-report.ts';

export function define(command: Command): void {
  command
    .addOption(instanceOption())
    .addOption(runOption())
    .option('--force', 'also stop an atomic phase or step that has begun');
  addRunOptions(command)
    .addHelpText(
      'after',
      examples('kplan plan cancel --instance shop', 'kplan plan cancel --instance shop --force'),
    )
    .action(async (options: RunChoice & RunFlags & { force?: boolean }) => {
      const { instance, run, force } = options;
      const cluster = await connect(options);
      await runAndReport(cluster, options, {
        instance,
        // Once the run has stopped, a resume would start its plan afresh.
        continuation: 'plan cancel',
        verb: 'is asked to stop',
        act: (runOptions) => cancelRun(cluster, { instance, run, force }, runOptions),
      });
    });
}
