// The command that installs a package as a new Instance.
import type { Command } from 'commander';
import { connect, installManifests, loadPackage } from '../../../engine/index.ts';
import { addChartOptions, chartChoice } from '../../options/charts.ts';
import { examples, nameOption, PACKAGE_HELP } from '../../options/options.ts';
import {
  accountOption,
  addChangeOptions,
  addSpecOptions,
  applyOrPreview,
  type ChangeOptions,
  requestOf,
} from './change-spec.ts';

export function define(command: Command): void {
  addChartOptions(command)
    .argument('<package>', PACKAGE_HELP)
    .addOption(nameOption('--instance <name>', "the Instance's name (default: <operator>-instance)"));
  addChangeOptions(addSpecOptions(command, { existing: false }).addOption(accountOption()))
    .addHelpText(
      'after',
      examples(
        'kplan install zookeeper',
        'kplan install ./web --instance shop -p REPLICAS=5 -P production.yaml',
        'kplan install bitnami/redis --instance cache -f values.yaml --set auth.enabled=false',
        'kplan install ./web --dry-run=client -o yaml > web.yaml',
      ),
    )
    .action(install);
}

async function install(reference: string, options: ChangeOptions & { instance?: string }): Promise<void> {
  const { instance, namespace } = options;
  const request = {
    ...requestOf(options),
    instance,
    package: await loadPackage(reference, chartChoice(options)),
  };
  if (options.dryRun === 'client') {
    const { printManifests } = await import('./dry-run.ts');
    return printManifests(await installManifests({ ...request, namespace }), options);
  }
  await applyOrPreview(await connect(options), { action: 'install', ...request }, options);
}
