// The command that lists a package's parameters, plans, tasks and other parts.
import { writeFile } from 'node:fs/promises';
import { Argument, type Command, Option } from 'commander';
import {
  type Listing,
  listPackage,
  type Subject,
  type Table,
} from '../../../engine/entry-points/authoring.ts';
import { InputError, messageOf } from '../../../engine/util/errors.ts';
import { Exit, ExitError } from '../../exit.ts';
import { addChartOptions, chartChoice, type ChartOptions } from '../../options/charts.ts';
import { examples, outputOption, PACKAGE_HELP } from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { printLines } from '../../output/line.ts';
import { print } from '../../output/print.ts';
import { shortened, table } from '../../output/table.ts';

interface ListOptions extends ChartOptions {
  output?: 'json' | 'yaml' | 'markdown' | 'mermaid';
  plan?: string;
  write?: string;
  check?: string;
}

const SUBJECTS: Subject[] = ['parameters', 'plans', 'tasks', 'triggers', 'schedules', 'roles', 'variables'];
const WIDEST_CELL = 40;

export function define(command: Command): void {
  addChartOptions(command)
    .addArgument(new Argument('<what>', 'what to list').choices(SUBJECTS))
    .argument('<package>', PACKAGE_HELP)
    .option(
      '--plan <name>',
      'only this plan, its tasks, triggers and schedules, or the parameters that it takes when triggered',
    )
    .addOption(outputOption(['json', 'yaml', 'markdown', 'mermaid']))
    .addOption(
      new Option('--write <file>', 'put the Markdown table after <!-- WHAT --> in this file').conflicts(
        'output',
      ),
    )
    .addOption(
      new Option('--check <file>', 'exit 1 if --write would change this file').conflicts(['output', 'write']),
    )
    .addHelpText(
      'after',
      examples(
        'kplan package list parameters zookeeper',
        'kplan package list parameters ./web --write web/README.md',
        'kplan package list plans ./web --plan deploy -o mermaid',
      ),
    )
    .action(list);
}

async function list(subject: Subject, reference: string, options: ListOptions): Promise<void> {
  const { output, plan, write, check } = options;
  const listing = await listPackage(reference, subject, plan, chartChoice(options));
  if (output === 'mermaid') {
    if (subject !== 'plans') throw new InputError('-o mermaid draws a plan: use it with "list plans"');
    return print(listing.mermaid());
  }
  if (output === 'json' || output === 'yaml') return printData({ items: listing.items() }, output);
  const name = write ?? check;
  if (name !== undefined) return updateFile(subject, listing, { name, check: check !== undefined });
  return output ? print(listing.markdown()) : printTable(listing.table());
}

async function updateFile(
  subject: Subject,
  listing: Listing,
  { name, check }: { name: string; check: boolean },
): Promise<void> {
  const current = await listing.updatedText(name);
  if (current === undefined) return print(`The ${subject} in ${name} are up to date.`);
  if (check)
    throw new ExitError(Exit.failed, `the ${subject} in ${name} are out of date: run this with --write`);
  await writeFile(name, current).catch((error: unknown) => {
    throw new InputError(`cannot write ${name}: ${messageOf(error)}`);
  });
  print(`Wrote the ${subject} into ${name}.`);
}

function printTable({ headings, rows }: Table): void {
  const texts = rows.map((row) =>
    row.map((cell, column) => {
      if (typeof cell === 'string') return cell.replaceAll(/\s+/g, ' ');
      return shortened(cell.code.join(', '), column === 0 || cell.whole ? Infinity : WIDEST_CELL);
    }),
  );
  printLines(
    table(
      headings.map((heading) => heading.toUpperCase()),
      texts,
    ),
  );
}
