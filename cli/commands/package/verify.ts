// The command that checks a package and reports everything that is wrong with it.
import type { Command } from 'commander';
import { type Finding, verifyPackage } from '../../../engine/entry-points/authoring.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { Exit } from '../../exit.ts';
import {
  addChartOptions,
  addChartValueOptions,
  chartChoice,
  type ChartOptions,
  type ChartValueOptions,
  givenChartValues,
} from '../../options/charts.ts';
import {
  addParameterOptions,
  type ClusterOptions,
  examples,
  givenParameters,
  outputOption,
  type OutputOptions,
  PACKAGE_HELP,
  type ParameterOptions,
} from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { print } from '../../output/print.ts';

interface VerifyOptions
  extends ClusterOptions, OutputOptions, ParameterOptions, ChartOptions, ChartValueOptions {
  server?: boolean;
  strict?: boolean;
}

const WIDEST_LINE = 140;

export function define(command: Command): void {
  addChartValueOptions(addChartOptions(addParameterOptions(command)))
    .argument('<package>', PACKAGE_HELP)
    .option('--server', 'also send the objects to the API server as a dry run, rendered with -p and -P')
    .option('--strict', 'fail on warnings too')
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan package verify ./web',
        'kplan package verify ./web --strict -o json',
        'kplan package verify ./web --server -n staging -p HOST=example.com',
      ),
    )
    .action(verify);
}

async function verify(reference: string, options: VerifyOptions): Promise<void> {
  if (!options.server && (options.parameter || options.parameterFile)) {
    throw new InputError('-p and -P are for --server: the other checks hold for any values');
  }
  const chartValues = givenChartValues(options);
  if (!options.server && chartValues)
    throw new InputError('-f and --set are for --server; kplan package render tries them with no cluster');
  const server = options.server
    ? { connection: options, chartValues, ...givenParameters(options) }
    : undefined;
  const { name, findings: all } = await verifyPackage(reference, server, chartChoice(options));
  const errors = all.filter(({ severity }) => severity === 'error').length;
  const warnings = all.length - errors;
  if (options.output) await printData({ errors, warnings, findings: all }, options.output);
  else
    print(
      [...all.map(draw), `${name}: ${counted(errors, 'error')}, ${counted(warnings, 'warning')}`].join('\n'),
    );
  if (errors > 0 || (options.strict && warnings > 0)) process.exitCode = Exit.badInput;
}

function counted(count: number, noun: string): string {
  return `${count || 'no'} ${noun}${count === 1 ? '' : 's'}`;
}

function draw({ file, line, column, severity, message, check, source }: Finding): string {
  const start = Math.max(column - WIDEST_LINE + 20, 0);
  const shown = source.slice(start, start + WIDEST_LINE).replaceAll('\t', ' ');
  const head = `${file}:${line}:${column}: ${severity}: ${message} [${check}]\n`;
  return shown
    ? `${head}  ${line} | ${shown}\n  ${' '.repeat(String(line).length)} | ${' '.repeat(column - 1 - start)}^\n`
    : head;
}
