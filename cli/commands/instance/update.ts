// The command that changes an Instance's parameters.
import type { Command } from 'commander';
import { connect } from '../../../engine/index.ts';
import { addFleetOptions, type FleetOptions, rollbackOption } from '../../options/fleet.ts';
import { examples, instanceOption, type InstanceOptions } from '../../options/options.ts';
import {
  accountOption,
  addChangeOptions,
  addSpecOptions,
  type ChangeOptions,
  updateChosen,
} from './change-spec.ts';

export function define(command: Command): void {
  command.addOption(instanceOption());
  addChangeOptions(addSpecOptions(command, { existing: true }).addOption(accountOption()));
  addFleetOptions(command, rollbackOption())
    .addHelpText(
      'after',
      examples(
        'kplan update --instance shop -p REPLICAS=5',
        'kplan update --instance shop --reset REPLICAS --dry-run',
        'kplan update --instance cache --set replica.replicaCount=5',
        'kplan update --instance shop --regenerate PASSWORD',
        'kplan update -l tier=prod -p LOG_LEVEL=info --rollback-on-failure',
      ),
    )
    .action(async (options: ChangeOptions & InstanceOptions & FleetOptions) =>
      updateChosen(await connect(options), options),
    );
}
