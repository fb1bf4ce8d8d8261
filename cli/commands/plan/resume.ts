import type { Command } from 'commander';
import { resumeRun } from '../../../engine/operations/resume.ts';
import { connect } from '../../connect.ts';
import { examples, instanceOption, type RunChoice, runOption } from '../../options/options.ts';
import { addRunOptions, runAndReport, type RunFlags } from '../run-and-report.ts';

export function define(command: Command): void {
  addRunOptions(command.addOption(instanceOption()).addOption(runOption()))
    .addHelpText('after', examples('kplan plan resume --instance shop'))
    .action(async (options: RunChoice & RunFlags) => {
      const { instance, run } = options;
      const cluster = await connect(options);
      await runAndReport(cluster, options, {
        instance,
        verb: 'is to go on',
        act: (runOptions) => resumeRun(cluster, { instance, run }, runOptions),
      });
    });
}
