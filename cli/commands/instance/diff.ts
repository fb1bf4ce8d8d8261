// The command that shows what an update or upgrade would do, or what has drifted.
import type { Command } from 'commander';
import { connect, loadPackage } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import { Exit } from '../../exit.ts';
import { addChartOptions, chartChoice, refuseChartChoice } from '../../options/charts.ts';
import { addSelectorOptions, type SelectorOptions, selectsMany } from '../../options/fleet.ts';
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
  addChartOptions(command)
    .argument('[package]', `what to upgrade to: ${PACKAGE_HELP}`)
    .addOption(instanceOption());
  addSelectorOptions(addSpecOptions(command, { existing: true }))
    .addOption(clusterDomainOption())
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan diff --instance shop                  # what others have changed',
        'kplan diff --instance shop -p REPLICAS=5    # what this update would do',
        'kplan diff ./web --instance shop            # what this upgrade would do',
        'kplan diff -l tier=prod -A                  # the drift of many Instances',
      ),
    )
    .action(
      async (
        reference: string | undefined,
        options: SpecOptions & InstanceOptions & OutputOptions & SelectorOptions,
      ) => {
        const pkg =
          reference === undefined
            ? refuseChartChoice(options)
            : await loadPackage(reference, chartChoice(options));
        const client = await connect(options);
        const request = { action: 'update', ...requestOf(options), package: pkg } as const;
        if (selectsMany(options)) {
          const { selector, allNamespaces, instance } = options;
          const fleet = await client.prepareFleet({ ...request, selector, allNamespaces, instance }, options);
          return (await import('../fleet/diff-fleet.ts')).showDiff(fleet, options);
        }
        const instance = await chooseInstance(client, options);
        const change = await client.prepare({ ...request, instance }, options);
        const { plans, objects } = await showPreview(change, { ...options, drift: true });
        if (plans.length + objects.length > 0) process.exitCode = Exit.failed;
      },
    );
}
