// The command that approves a run which is waiting for approval.
import type { Command } from 'commander';
import { connect } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import {
  examples,
  instanceOption,
  outputOption,
  type OutputOptions,
  type RunChoice,
  runOption,
} from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { printLines } from '../../output/line.ts';
import { resumeHint } from '../../output/run-summary.ts';
import { remarkStream } from '../run-and-report.ts';

export function define(command: Command): void {
  command
    .addOption(instanceOption())
    .addOption(runOption())
    .addOption(outputOption())
    .addHelpText('after', examples('kplan plan approve --instance shop'))
    .action(async (options: RunChoice & OutputOptions) => {
      const client = await connect(options);
      const instance = await chooseInstance(client, options, { changes: true });
      const { run, tasks, hasExecutor } = await client.approve({ instance, run: options.run });
      const approved = `Approved ${tasks.join(', ')} in run ${run.metadata.name}.`;
      printLines(hasExecutor ? [[approved]] : [[approved], [resumeHint(run)]], remarkStream(options));
      if (options.output) await printData(run, options.output);
    });
}
