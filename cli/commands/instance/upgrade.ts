// The command that moves an Instance to another version of its package.
import type { Command } from 'commander';
import { connect, loadPackage } from '../../../engine/index.ts';
import { addChartOptions, chartChoice } from '../../options/charts.ts';
import { addFleetOptions, type FleetOptions, rollbackOption } from '../../options/fleet.ts';
import { examples, instanceOption, type InstanceOptions, PACKAGE_HELP } from '../../options/options.ts';
import {
  accountOption,
  addChangeOptions,
  addSpecOptions,
  type ChangeOptions,
  updateChosen,
} from './change-spec.ts';

export function define(command: Command): void {
  addChartOptions(command).argument('<package>', PACKAGE_HELP).addOption(instanceOption());
  addChangeOptions(addSpecOptions(command, { existing: true }).addOption(accountOption()));
  addFleetOptions(command, rollbackOption())
    .addHelpText(
      'after',
      examples(
        'kplan upgrade ./web --instance shop',
        'kplan upgrade web-2.0.0.tgz --instance shop -p CACHE=true --dry-run',
        'kplan upgrade ./web -l tier=prod -A --waves 1,25%,100% --check validation --rollback-on-failure',
      ),
    )
    .action(async (reference: string, options: ChangeOptions & InstanceOptions & FleetOptions) => {
      const pkg = await loadPackage(reference, chartChoice(options));
      await updateChosen(await connect(options), options, pkg);
    });
}
