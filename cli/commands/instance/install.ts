import type { Command } from 'commander';
import { draftInstall, prepareInstall } from '../../../engine/operations/change.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { connect } from '../../connect.ts';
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
  command
    .argument('<package>', PACKAGE_HELP)
    .addOption(nameOption('--instance <name>', "the Instance's name (default: <operator>-instance)"));
  addChangeOptions(addSpecOptions(command, { existing: false }).addOption(accountOption()))
    .addHelpText(
      'after',
      examples(
        'kplan install zookeeper',
        'kplan install ./web --instance shop -p REPLICAS=5 -P production.yaml',
        'kplan install ./web --dry-run=client -o yaml > web.yaml',
      ),
    )
    .action(install);
}

async function install(reference: string, options: ChangeOptions & { instance?: string }): Promise<void> {
  const pkg = await loadPackage(reference);
  const request = { ...requestOf(options), instance: options.instance };
  if (options.dryRun === 'client') {
    const { printManifests } = await import('./dry-run.ts');
    return printManifests(await draftInstall(pkg, options.namespace ?? '', request), options);
  }
  const cluster = await connect(options);
  await applyOrPreview(cluster, await prepareInstall(cluster, pkg, request), options);
}
