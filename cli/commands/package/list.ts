import { readFile, writeFile } from 'node:fs/promises';
import { Argument, type Command, Option } from 'commander';
import { markdownTable, withTable } from '../../../engine/authoring/listing/markdown.ts';
import { mermaidOf } from '../../../engine/authoring/listing/mermaid.ts';
import {
  argumentTable,
  type Subject,
  SUBJECTS,
  type Table,
  tables,
} from '../../../engine/authoring/listing/tables.ts';
import { planOf } from '../../../engine/package/offline-scope.ts';
import { stepsOfPlan } from '../../../engine/package/outline.ts';
import type { Package } from '../../../engine/package/package.ts';
import { unreadable } from '../../../engine/package/text-file.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { decodeText } from '../../../engine/util/decode-text.ts';
import { InputError, messageOf } from '../../../engine/util/errors.ts';
import { Exit, ExitError } from '../../exit.ts';
import { examples, outputOption, PACKAGE_HELP } from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { printLines } from '../../output/line.ts';
import { print } from '../../output/print.ts';
import { shortened, table } from '../../output/table.ts';

interface ListOptions {
  output?: 'json' | 'yaml' | 'markdown' | 'mermaid';
  plan?: string;
  write?: string;
  check?: string;
}

const WIDEST_CELL = 40;

export function define(command: Command): void {
  command
    .addArgument(new Argument('<what>', 'what to list').choices(SUBJECTS))
    .argument('<package>', PACKAGE_HELP)
    .option('--plan <name>', 'only this plan, its tasks, or the parameters that it takes when triggered')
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

/** The package as if it had only this plan. */
function narrowed(pkg: Package, name: string): Package {
  const plan = planOf(pkg, name);
  const used = new Set(stepsOfPlan(name, plan).flatMap(({ step }) => step.tasks));
  const tasks = pkg.operator.tasks.filter((task) => used.has(task.name));
  return {
    ...pkg,
    parameters: plan.parameters ?? [],
    operator: { ...pkg.operator, tasks, plans: { [name]: plan } },
  };
}

function itemsOf({ parameters, operator }: Package, subject: Subject): unknown[] {
  if (subject === 'plans') return Object.entries(operator.plans).map(([name, plan]) => ({ name, ...plan }));
  return subject === 'tasks' ? operator.tasks : parameters;
}

async function list(subject: Subject, reference: string, options: ListOptions): Promise<void> {
  const { output, plan } = options;
  const whole = await loadPackage(reference);
  const pkg = plan === undefined ? whole : narrowed(whole, plan);
  if (output === 'mermaid') {
    if (subject !== 'plans') throw new InputError('-o mermaid draws a plan: use it with "list plans"');
    return print(mermaidOf(planOf(pkg, plan ?? 'deploy')));
  }
  if (output === 'json' || output === 'yaml') return printData({ items: itemsOf(pkg, subject) }, output);
  const listing = subject === 'parameters' && plan ? argumentTable(planOf(pkg, plan)) : tables[subject](pkg);
  return show(subject, listing, options);
}

async function show(subject: Subject, listing: Table, { output, write, check }: ListOptions): Promise<void> {
  const name = write ?? check;
  if (name === undefined) return output ? print(markdownTable(listing)) : printTable(listing);
  const bytes = await readFile(name).catch((error: unknown) => Promise.reject(unreadable(name, error)));
  const text = decodeText(bytes, name);
  const current = withTable({ name, text }, subject, markdownTable(listing));
  if (current === text) return print(`The ${subject} in ${name} are up to date.`);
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
      return shortened(cell.code.join(', '), column === 0 ? Infinity : WIDEST_CELL);
    }),
  );
  printLines(
    table(
      headings.map((heading) => heading.toUpperCase()),
      texts,
    ),
  );
}
