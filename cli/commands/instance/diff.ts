// The command that shows what an update or upgrade would do, or what has drifted.
import type { Command } from 'commander';
import { connect, loadPackage } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import { Exit } from '../../exit.ts';
import {
  clusterDomainOption,
  examples,
  instanceOption,
  type InstanceOptions,
  outputOption,
  type OutputOptions,
  PACKAGE_HELP,
} from '../../options/options.ts';
import { addSpecOptions, requestOf, type SpecOptions } from './change-spec.ts';
import { showPreview } from './dry-run.ts';

export function define(command: Command): void {
  command.argument('[package]', `what to upgrade to: ${PACKAGE_HELP}`).addOption(instanceOption());
  addSpecOptions(command, { existing: true })
    .addOption(clusterDomainOption())
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan diff --instance shop                  # what others have changed',
        'kplan diff --instance shop -p REPLICAS=5    # what this update would do',
        'kplan diff ./web --instance shop            # what this upgrade would do',
      ),
    )
    .action(async (reference: string | undefined, options: SpecOptions & InstanceOptions & OutputOptions) => {
      const pkg = reference === undefined ? undefined : await loadPackage(reference);
      const client = await connect(options);
      const instance = await chooseInstance(client, options);
      const request = { ...requestOf(options), instance, package: pkg };
      const change = await client.prepare({ action: 'update', ...request }, options);
      const { plans, objects } = await showPreview(change, { ...options, drift: true });
      if (plans.length + objects.length > 0) process.exitCode = Exit.failed;
    });
}
