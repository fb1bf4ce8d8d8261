// The command that writes a starter package.
import { basename, join, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { refreshSchemas, writeNewPackage } from '../../../engine/entry-points/authoring.ts';
import { examples } from '../../options/options.ts';
import { print } from '../../output/print.ts';

export function define(command: Command): void {
  command
    .argument('<folder>', 'a new or empty folder')
    .option('--name <name>', "the operator's name (default: the folder's)")
    .addOption(
      new Option('--schemas-only', 'only update the JSON Schemas in an existing package').conflicts('name'),
    )
    .addHelpText('after', examples('kplan package new web', 'kplan package new web --schemas-only'))
    .action(async (folder: string, { name, schemasOnly }: { name?: string; schemasOnly?: boolean }) => {
      if (schemasOnly) {
        return print(`Wrote ${join(await refreshSchemas(folder), '/')}`);
      }
      await writeNewPackage(folder, name ?? basename(resolve(folder)));
      print(
        `Wrote ${join(folder, '/')}. Start with its operator.yaml, and check it with: kplan package test ${folder}`,
      );
    });
}
