// The command that lists Instances, OperatorVersions, runs or triggers, or shows a chart's values.
import { Argument, type Command, InvalidArgumentError } from 'commander';
import type { Instance, OperatorVersion, PlanRun } from '../../../engine/api/kplan-objects.ts';
import type { KubeObject } from '../../../engine/api/kube-object.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { didYouMean } from '../../../engine/util/suggest.ts';
import { type Client, connect, type ListRequest } from '../../../engine/index.ts';
import { addSelectorOptions, type SelectorOptions } from '../../options/fleet.ts';
import {
  type ClusterOptions,
  examples,
  nameOption,
  outputOption,
  type OutputOptions,
} from '../../options/options.ts';
import { printData, printList } from '../../output/data.ts';
import { type Line, printLines } from '../../output/line.ts';
import {
  attentionLines,
  type Columns,
  instanceColumns,
  objectTable,
  runColumns,
  versionColumns,
} from '../../output/listings.ts';
import { stateLines } from '../../output/instance-state.ts';
import { printError } from '../../output/print.ts';
import { showTriggers } from './get-triggers.ts';
import { showValues } from './get-values.ts';

interface GetOptions extends ClusterOptions, OutputOptions, SelectorOptions {
  instance?: string;
}

interface Listing<T> {
  kind: string;
  columns: Columns<T>;
  /** What is shown under the table if the command asked for one Instance. */
  details?(object: T): Line[];
  footer?(objects: T[]): Line[];
  warnings?(client: Client, objects: T[]): Promise<string[]>;
  list(client: Client, request: ListRequest): Promise<T[]>;
}

const instances: Listing<Instance> = {
  kind: 'Instance',
  columns: instanceColumns,
  details: stateLines,
  footer: attentionLines,
  warnings: (client, found) => client.controllerWarnings(found),
  list: (client, request) => client.list(request),
};

const versions: Listing<OperatorVersion> = {
  kind: 'OperatorVersion',
  columns: versionColumns,
  list(client, request) {
    if (request.instance)
      throw new InputError('--instance goes with instances and runs, not with operatorversions');
    return client.listVersions(request);
  },
};

const runs: Listing<PlanRun> = {
  kind: 'PlanRun',
  columns: runColumns,
  list: (client, request) => client.listRuns(request),
};

const KINDS = {
  instances: (name, options) => show(instances, name, options),
  operatorversions: (name, options) => show(versions, name, options),
  runs: (name, options) => show(runs, name, options),
  triggers: showTriggers,
  values: showValues,
} satisfies Record<string, (name: string | undefined, options: GetOptions) => Promise<void>>;

/** Accepts the singular and any letter case, as kubectl does. */
function kindOf(word: string): string {
  const plural = word
    .toLowerCase()
    .replace(/^plan/, '')
    .replace(/(?<!s)$/, 's');
  if (Object.hasOwn(KINDS, plural)) return plural;
  throw new InvalidArgumentError(`Choose from ${Object.keys(KINDS).join(', ')}.`);
}

export function define(command: Command): void {
  addSelectorOptions(command)
    .addArgument(new Argument('<kind>', 'what to list').choices(Object.keys(KINDS)).argParser(kindOf))
    .argument('[name]', 'only the object of this name')
    .addOption(nameOption('--instance <name>', 'only this Instance, or its runs or triggers'))
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan get instances -A -l tier=prod',
        'kplan get runs --instance shop',
        'kplan get instance shop -o yaml',
        'kplan get values cache',
      ),
    )
    .action((kind: keyof typeof KINDS, name: string | undefined, options: GetOptions) =>
      KINDS[kind](name, options),
    );
}

async function printWarnings<T>(listing: Listing<T>, client: Client, found: T[]): Promise<void> {
  for (const warning of (await listing.warnings?.(client, found)) ?? []) printError(`warning: ${warning}`);
}

async function show<T extends KubeObject>(
  listing: Listing<T>,
  name: string | undefined,
  options: GetOptions,
): Promise<void> {
  const { kind, columns } = listing;
  const { allNamespaces, selector, instance, output } = options;
  const client = await connect(options);
  const namespace = allNamespaces ? undefined : client.namespace;
  const where = namespace ? `namespace ${namespace}` : 'any namespace';
  const all = await listing.list(client, { allNamespaces, selector, instance });
  if (selector !== undefined && all.length === 0)
    throw new InputError(`no ${kind} matches ${selector} in ${where}`);
  const found = all.filter(({ metadata }) => name === undefined || metadata.name === name);
  if (name !== undefined && found.length === 0) {
    const hint = didYouMean(
      name,
      all.map(({ metadata }) => metadata.name),
    );
    throw new InputError(`there is no ${kind} ${name} in ${where}${hint}`);
  }
  await printWarnings(listing, client, found);
  if (output)
    return name !== undefined && !allNamespaces ? printData(found[0], output) : printList(found, output);
  if (found.length === 0) return printError(`No ${kind}s in ${where}.`);
  const shown: Columns<T> = allNamespaces
    ? { NAMESPACE: ({ metadata }) => metadata.namespace, ...columns }
    : columns;
  printLines(objectTable(shown, found, client.now()));
  printBelowTable(listing, found, name ?? instance);
}

function printBelowTable<T>(listing: Listing<T>, found: T[], name: string | undefined): void {
  const [only] = name !== undefined && found.length === 1 ? found : [];
  if (only) printLines(listing.details?.(only) ?? []);
  printLines(listing.footer?.(found) ?? [], process.stderr);
}
