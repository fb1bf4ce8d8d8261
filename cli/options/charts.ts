// Defines Helm's flags, which choose a chart and give it values.
import { type Command, Option } from 'commander';
import type { ChartChoice, ChartValuesRequest } from '../../engine/index.ts';
import { InputError } from '../../engine/util/errors.ts';
import { nameOption, repeatedOption } from './options.ts';

/** The values of --repo and --version. */
export interface ChartOptions {
  repo?: string;
  version?: string;
}

/** The values of -f, --set and their relatives. */
export interface ChartValueOptions extends Omit<ChartValuesRequest, 'reset' | 'files' | 'values'> {
  values?: string[];
  resetValues?: boolean;
}

function addToGroup(command: Command, options: Option[]): Command {
  for (const option of options) command.addOption(option.helpGroup('Options for Helm charts:'));
  return command;
}

export function addChartOptions(command: Command): Command {
  return addToGroup(command, [
    nameOption('--repo <url>', 'the repository that has the chart'),
    nameOption('--version <range>', "the chart's version (default: the latest)"),
  ]);
}

export function addChartValueOptions(command: Command, { hasEarlier = false } = {}): Command {
  addToGroup(command, [
    repeatedOption('-f, --values <file>', 'read values from a YAML file'),
    repeatedOption('--set <key=value>', 'set values, as in a.b=1,c={x,y}'),
    repeatedOption('--set-string <key=value>', 'set values as text'),
    repeatedOption('--set-file <key=file>', 'set values to the contents of files'),
    repeatedOption('--set-json <key=json>', 'set values from JSON'),
    repeatedOption('--set-literal <key=value>', 'set one value as text, with no escapes'),
  ]);
  if (!hasEarlier) return command;
  // Scripts that were written for Helm ask for what is the default here.
  const defaults = ['--reuse-values', '--reset-then-reuse-values'];
  return addToGroup(command, [
    new Option('--reset-values', 'drop the earlier values, which otherwise stay'),
    ...defaults.map((flag) => new Option(flag).conflicts('resetValues').hideHelp()),
  ]);
}

export function chartChoice({ repo, version }: ChartOptions): ChartChoice {
  return { repository: repo, version };
}

/** For a command whose package is optional. */
export function refuseChartChoice({ repo, version }: ChartOptions): undefined {
  if (repo !== undefined || version !== undefined)
    throw new InputError('--repo and --version choose a chart: name the chart too');
}

/** Returns undefined if none of the flags is given. */
export function givenChartValues(options: ChartValueOptions): ChartValuesRequest | undefined {
  const { set, setString, setFile, setJson, setLiteral, resetValues: reset } = options;
  // As in Helm, one -f may name several files.
  const files = options.values?.flatMap((names) => names.split(','));
  const request = { reset, files, set, setString, setFile, setJson, setLiteral };
  return Object.values(request).some(Boolean) ? request : undefined;
}
