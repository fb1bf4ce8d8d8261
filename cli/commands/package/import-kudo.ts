// The command that converts a KUDO package.
import { join, relative } from 'node:path';
import type { Command } from 'commander';
import { type ImportFinding, importKudo, type Severity } from '../../../engine/entry-points/authoring.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { Exit } from '../../exit.ts';
import { examples, outputOption, type OutputOptions, repeatedOption } from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { print, printError } from '../../output/print.ts';

interface Options extends OutputOptions {
  out: string;
  child?: string[];
}

function childFolders(assignments: string[]): Map<string, string> {
  const folders = new Map<string, string>();
  for (const assignment of assignments) {
    const [, name, folder] = /^(.+?)=(.+)$/s.exec(assignment) ?? [];
    if (!name || !folder) throw new InputError(`--child takes PACKAGE=DIR, not ${assignment}`);
    if ((folders.get(name) ?? folder) !== folder)
      throw new InputError(`--child ${name} is given twice, with different folders`);
    folders.set(name, folder);
  }
  return folders;
}

/** Lists each conversion once, with the files and lines where it was made. */
function conversionLines(conversions: ImportFinding[], folder: string): string[] {
  const byMessage = new Map<string, Map<string, number[]>>();
  for (const { message, file, line } of conversions) {
    const files = byMessage.get(message) ?? new Map<string, number[]>();
    byMessage.set(message, files.set(file, [...(files.get(file) ?? []), line]));
  }
  return [...byMessage].flatMap(([message, files]) => [
    `- ${message}`,
    ...[...files].map(([file, lines]) => `    ${relative(folder, file)}:${lines.join(',')}`),
  ]);
}

function printReport(findings: ImportFinding[], folder: string, out: string): void {
  const only = (wanted: Severity): ImportFinding[] => findings.filter(({ severity }) => severity === wanted);
  if (only('conversion').length > 0)
    print(['Converted:', ...conversionLines(only('conversion'), folder), '\n'].join('\n'));
  for (const { file, line, severity, message } of [...only('warning'), ...only('error')])
    printError(`${file}:${line}: ${severity}: ${message}`);
  const errors = only('error').length;
  const rest =
    errors > 0 ? `, but ${errors === 1 ? '1 place needs' : `${errors} places need`} rewriting by hand` : '';
  print(`Wrote ${join(out, '/')}${rest}. Check it with: kplan package verify ${out}`);
}

export function define(command: Command): void {
  command
    .argument('<dir>', "the KUDO package's folder, which holds operator.yaml")
    .requiredOption('--out <dir>', 'where to write the kplan package: a new or empty folder')
    .addOption(
      repeatedOption('--child <PACKAGE=DIR>', 'the folder of a package that a KudoOperator task names'),
    )
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan package import-kudo zookeeper/operator --out zookeeper-kplan',
        'kplan package import-kudo shop --out shop-kplan --child kafka=../kafka/operator',
      ),
    )
    .action(async (folder: string, { out, child = [], output }: Options) => {
      const findings = await importKudo(folder, out, { children: childFolders(child) });
      if (output) await printData({ out, findings }, output);
      else printReport(findings, folder, out);
      if (findings.some(({ severity }) => severity === 'error')) process.exitCode = Exit.failed;
    });
}
