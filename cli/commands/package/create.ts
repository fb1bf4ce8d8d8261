// The command that packs a package into an archive.
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { createArchive } from '../../../engine/entry-points/authoring.ts';
import { InputError, messageOf } from '../../../engine/util/errors.ts';
import { addChartOptions, chartChoice, type ChartOptions } from '../../options/charts.ts';
import { examples, outputOption, type OutputOptions, PACKAGE_HELP } from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { print } from '../../output/print.ts';

export function define(command: Command): void {
  addChartOptions(command)
    .argument('<package>', PACKAGE_HELP)
    .option('--out <path>', 'a .tgz file, or the folder for NAME-VERSION.tgz', '.')
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan package create ./web',
        'kplan package create oci://registry.example.com/team/web:1.2.0 --out web.tgz',
      ),
    )
    .action(create);
}

async function writeAtomically(file: string, bytes: Uint8Array): Promise<void> {
  const partial = `${file}.${process.pid}.tmp`;
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(partial, bytes, { flag: 'wx' });
    await rename(partial, file).finally(() => rm(partial, { force: true }));
  } catch (error) {
    throw new InputError(`cannot write ${file}: ${messageOf(error)}`);
  }
}

async function create(
  reference: string,
  options: ChartOptions & OutputOptions & { out: string },
): Promise<void> {
  const { out, output } = options;
  const { fileName, archive, sha256 } = await createArchive(reference, chartChoice(options));
  const file = /\.(tgz|tar\.gz)$/i.test(out) ? out : join(out, fileName);
  await writeAtomically(file, archive);
  if (output) await printData({ file, sha256 }, output);
  else print(`Wrote ${file}\nsha256=${sha256}`);
}
