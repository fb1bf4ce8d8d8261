// The command that prints what a run's Jobs and commands printed.
import type { Command } from 'commander';
import { connect, type LogEvent } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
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
      const client = await connect(options);
      const request = { instance: await chooseInstance(client, options), run: options.run };
      let last: LogEvent | undefined;
      for await (last of client.logs(request, { follow: options.follow })) {
        printLines(logLines(last));
        if (!process.stdout.writable) return;
      }
      if (last) return;
      const { run } = await client.status(request);
      printError(`Run ${run?.metadata.name} has started no Job, and recorded no output.`);
    });
}
