// The completions that come from the cluster or a package.
import { API_VERSION } from '../../engine/api/labels.ts';
import { newestFirst } from '../../engine/instance/run-queue.ts';
import { listRuns } from '../../engine/records/runs.ts';
import type { Cluster } from '../../engine/kube/cluster.ts';
import { requireInstance, requirePackage } from '../../engine/operations/lookup.ts';
import type { Package } from '../../engine/package/package.ts';
import { loadPackage } from '../../engine/sources/load.ts';
import { shippedOperators } from '../../engine/sources/shipped.ts';
import { connect } from '../connect.ts';

export type Candidate = [value: string, description?: string];

/** What has been typed so far. */
export interface CommandLine {
  command: string;
  options: Record<string, string | undefined>;
  operands: string[];
}

const PATIENCE = 3000;
const KINDS: Record<string, string> = { i: 'Instance', o: 'OperatorVersion', r: 'PlanRun', p: 'PlanRun' };

async function clusterOf({ options }: CommandLine): Promise<Cluster> {
  return (await connect(options)).with({ signal: AbortSignal.timeout(PATIENCE) });
}

async function objectNames(line: CommandLine, apiVersion: string, kind: string): Promise<Candidate[]> {
  const cluster = await clusterOf(line);
  const objects = await cluster.list({ apiVersion, kind, namespace: cluster.namespace });
  return objects.map(({ metadata }) => [metadata.name]);
}

/** The package that is named, unless that means a download, or else the Instance's. */
async function packageOf(line: CommandLine): Promise<Package | undefined> {
  const reference = line.operands.at(-1);
  if (reference !== undefined) return reference.includes('://') ? undefined : loadPackage(reference);
  if (!line.options.instance) return undefined;
  const cluster = await clusterOf(line);
  return requirePackage(
    cluster,
    (await requireInstance(cluster, line.options.instance)).spec.operatorVersion,
  );
}

async function planNames(line: CommandLine): Promise<Candidate[]> {
  const plans = (await packageOf(line))?.operator.plans ?? {};
  return Object.entries(plans).map(([name, { description }]) => [name, description]);
}

async function parameterNames(line: CommandLine, ending: string): Promise<Candidate[]> {
  const pkg = await packageOf(line);
  const declarations =
    line.command === 'plan trigger'
      ? pkg?.operator.plans[line.options.name ?? '']?.parameters
      : pkg?.parameters;
  return (declarations ?? []).map(({ name, description }) => [name + ending, description]);
}

async function runNames(line: CommandLine): Promise<Candidate[]> {
  const cluster = await clusterOf(line);
  const runs = await listRuns(cluster, { namespace: cluster.namespace, name: line.options.instance ?? '' });
  return newestFirst(runs).map(({ metadata, status }) => [metadata.name, status?.state]);
}

function namesOfName(line: CommandLine): Promise<Candidate[]> | Candidate[] {
  if (line.command === 'get') return objectNames(line, API_VERSION, KINDS[line.operands[0]?.[0] ?? ''] ?? '');
  return line.command.startsWith('plan ') ? planNames(line) : [];
}

const SOURCES: Record<string, (line: CommandLine) => Promise<Candidate[]> | Candidate[]> = {
  instance: (line) => (line.command === 'install' ? [] : objectNames(line, API_VERSION, 'Instance')),
  namespace: (line) => objectNames(line, 'v1', 'Namespace'),
  name: namesOfName,
  plan: planNames,
  run: runNames,
  parameter: (line) => parameterNames(line, '='),
  'value-from': (line) => parameterNames(line, '='),
  reset: (line) => parameterNames(line, ''),
  regenerate: (line) => parameterNames(line, ''),
  package: () => [...shippedOperators().keys()].map((name) => [name, 'shipped operator']),
};

/** `subject` is the name of an option or argument. */
export async function namesFor(subject: string, line: CommandLine): Promise<Candidate[]> {
  return SOURCES[subject]?.(line) ?? [];
}
