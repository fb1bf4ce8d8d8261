// Defines the flags that many commands share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../engine/util/duration.ts';

/** Every command takes these, as in kubectl. */
export interface ClusterOptions {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

/** The value of -o. */
export interface OutputOptions {
  output?: 'json' | 'yaml';
}

/** The values of -p and -P. */
export interface ParameterOptions {
  parameter?: string[];
  parameterFile?: string[];
}

export function clusterOptions(): Option[] {
  return [
    new Option('-n, --namespace <name>', "namespace (default: the context's)"),
    new Option('--context <name>', 'kubeconfig context (default: the current one)'),
    new Option('--kubeconfig <file>', 'kubeconfig file (default: $KUBECONFIG, then ~/.kube/config)'),
  ].map((option) => option.helpGroup('Cluster options:'));
}

export function outputOption(formats: string[] = ['json', 'yaml']): Option {
  return new Option('-o, --output <format>', 'output format').choices(formats);
}

/** An option that may be given many times; its values arrive as a list. */
export function repeatedOption(flags: string, description: string): Option {
  return new Option(flags, `${description} (repeatable)`).argParser(
    (value: string, earlier: string[] | undefined) => [...(earlier ?? []), value],
  );
}

export function addParameterOptions(command: Command): Command {
  return command
    .addOption(repeatedOption('-p, --parameter <KEY=VALUE>', 'set a parameter'))
    .addOption(repeatedOption('-P, --parameter-file <file>', 'read parameters from a YAML file'));
}

/** Returns -p and -P in the form that `readGivenValues` takes. */
export function givenParameters(options: ParameterOptions): { assignments: string[]; files: string[] } {
  return { assignments: options.parameter ?? [], files: options.parameterFile ?? [] };
}

/** An option whose value, such as `90s`, arrives in milliseconds. */
export function durationOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text: string) => {
    const milliseconds = parseDuration(text);
    if (milliseconds === undefined) throw new InvalidArgumentError('Write a duration such as 90s or 1h30m.');
    return milliseconds;
  });
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}

export const PACKAGE_HELP = "a folder, .tgz, URL, oci:// reference, shipped operator's name or Helm chart";

/** The flags of a command that acts on one Instance. */
export interface InstanceOptions extends ClusterOptions {
  instance?: string;
}

/** The flags of a command that acts on one run. */
export interface RunChoice extends InstanceOptions {
  run?: string;
}

/** An unset shell variable gives an empty name, which must not come to mean "all" or "the latest". */
export function nameOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((name: string) => {
    if (name.trim() === '') throw new InvalidArgumentError('It must not be empty.');
    return name;
  });
}

export function instanceOption(): Option {
  return nameOption('--instance <name>', "the Instance (default: the namespace's only one)");
}

export function runOption(): Option {
  return nameOption('--run <name>', 'the PlanRun (default: the active or latest one)');
}

export function clusterDomainOption(): Option {
  return new Option('--cluster-domain <domain>', "the cluster's DNS domain (default: cluster.local)").env(
    'KPLAN_CLUSTER_DOMAIN',
  );
}

export function numberOption(flags: string, description: string, least: number, most = 999_999_999): Option {
  return new Option(flags, description).argParser((text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  });
}
