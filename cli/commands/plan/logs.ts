import type { Command } from 'commander';
import { requireInstance, requireRun } from '../../../engine/operations/lookup.ts';
import { type LogEvent, runLogs } from '../../../engine/operations/run-logs.ts';
import { connect } from '../../connect.ts';
import { examples, instanceOption, type RunChoice, runOption } from '../../options/options.ts';
import { printLines } from '../../output/line.ts';
import { logLines } from '../../output/logs.ts';
import { printError } from '../../output/print.ts';

export function define(command: Command): void {
  command
    .addOption(instanceOption())
    .addOption(runOption())
    .option('-f, --follow', 'keep printing until the run ends')
    .addHelpText(
      'after',
      examples('kplan plan logs --instance shop', 'kplan plan logs --instance shop --follow'),
    )
    .action(async (options: RunChoice & { follow?: boolean }) => {
      const cluster = await connect(options);
      const run = await requireRun(cluster, await requireInstance(cluster, options.instance), options.run);
      let last: LogEvent | undefined;
      for await (last of runLogs(cluster, run, options)) {
        printLines(logLines(last));
        if (!process.stdout.writable) return;
      }
      if (!last) printError(`Run ${run.metadata.name} has started no Job, and recorded no output.`);
    });
}
