// The flags and the steps that install, update, upgrade and rollback share.
import { type Command, Option } from 'commander';
import type { ChangeRequest, Client, LoadedPackage, UpdateRequest } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import { Exit } from '../../exit.ts';
import {
  addChartValueOptions,
  type ChartOptions,
  type ChartValueOptions,
  givenChartValues,
} from '../../options/charts.ts';
import { type FleetOptions, hasWavePolicy, selectsMany } from '../../options/fleet.ts';
import {
  type ClusterOptions,
  type InstanceOptions,
  nameOption,
  repeatedOption,
} from '../../options/options.ts';
import { addValueOptions, givenValues, type ValueOptions } from '../../options/values.ts';
import { printData } from '../../output/data.ts';
import { printLines } from '../../output/line.ts';
import { addRunOptions, runAndReport, type RunFlags, remarkStream } from '../run-and-report.ts';

export interface SpecOptions extends ClusterOptions, ValueOptions, ChartOptions, ChartValueOptions {
  reset?: string[];
  regenerate?: string[];
  adopt?: boolean;
  serviceAccount?: string;
  clusterDomain?: string;
}

export interface ChangeOptions extends SpecOptions, RunFlags {
  dryRun?: 'server' | 'client';
}

export function addSpecOptions(command: Command, { existing }: { existing: boolean }): Command {
  addChartValueOptions(addValueOptions(command), { hasEarlier: true });
  if (existing) command.addOption(repeatedOption('--reset <KEY>', 'set a parameter back to its default'));
  return command
    .addOption(repeatedOption('--regenerate <KEY>', 'generate a new value for a generated parameter'))
    .option('--adopt', 'take over objects that exist already and have no owner, or a Helm release');
}

export function addChangeOptions(command: Command): Command {
  const dryRun = new Option(
    '--dry-run [mode]',
    'write nothing: show the diff (server), or print the objects to commit (client)',
  );
  return addRunOptions(command.addOption(dryRun.choices(['server', 'client']).preset('server')));
}

export function accountOption(): Option {
  return nameOption('--service-account <name>', 'the account that the controller acts as (default: kplan)');
}

export function requestOf(options: SpecOptions): Omit<UpdateRequest, 'instance' | 'package'> {
  const { reset, regenerate, adopt, serviceAccount } = options;
  const chartValues = givenChartValues(options);
  return { parameters: givenValues(options), chartValues, reset, regenerate, adopt, serviceAccount };
}

/** Updates or upgrades the Instances that the flags name. */
export async function updateChosen(
  client: Client,
  options: ChangeOptions & InstanceOptions & FleetOptions,
  pkg?: LoadedPackage,
): Promise<void> {
  const request = { action: 'update', ...requestOf(options), package: pkg } as const;
  const { rollbackOnFailure } = options;
  const inWaves = async (instance: string | undefined): Promise<void> =>
    (await import('../fleet/run-fleet.ts')).runFleet(
      client,
      { ...request, instance, rollbackOnFailure },
      options,
    );
  if (selectsMany(options)) return inWaves(options.instance);
  const instance = await chooseInstance(client, options, { changes: true, operator: pkg?.name });
  return hasWavePolicy(options) && !options.dryRun
    ? inWaves(instance)
    : applyOrPreview(client, { ...request, instance }, options);
}

export async function applyOrPreview(
  client: Client,
  request: ChangeRequest,
  options: ChangeOptions,
): Promise<void> {
  const { dryRun, output, clusterDomain } = options;
  const change = await client.prepare(request, { clusterDomain });
  if (dryRun === 'client')
    return (await import('./dry-run.ts')).printManifests(await change.manifests(), options, change.notes);
  if (dryRun === 'server') {
    const { objects } = await (await import('./dry-run.ts')).showPreview(change, { ...options, drift: true });
    if (objects.some(({ refused }) => refused)) process.exitCode = Exit.failed;
    return;
  }
  const name = change.instance;
  const { state, runs, message } = await runAndReport(client, options, {
    instance: name,
    beforeAnyRun: 'update',
    act: (runOptions) => change.apply(runOptions),
  });
  if (state !== 'complete' || runs.length > 0) return;
  const why = change.plans.length === 0 ? ': no plan had to run' : '';
  // A message says that objects have drifted, and were not put back.
  if (!message) printLines([[`Instance ${name} is up to date${why}.`]], remarkStream(options));
  if (!output) return;
  const rollout = (await client.history({ instance: name })).find(({ status }) => status?.inputs?.lifecycle);
  if (rollout) await printData(rollout, output);
}
