// The command that prints kplan's version.
import type { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { examples, outputOption, type OutputOptions } from '../options/options.ts';
import { printData } from '../output/data.ts';
import { print } from '../output/print.ts';

export function define(command: Command): void {
  command
    .addOption(outputOption())
    .addHelpText('after', examples('kplan version', 'kplan version -o json'))
    .action(async ({ output }: OutputOptions) => {
      if (output) await printData({ version: manifest.version }, output);
      else print(`kplan ${manifest.version}`);
    });
}
