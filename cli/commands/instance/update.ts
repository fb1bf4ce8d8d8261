// The command that changes an Instance's parameters.
import type { Command } from 'commander';
import { connect } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import { examples, instanceOption, type InstanceOptions } from '../../options/options.ts';
import {
  accountOption,
  addChangeOptions,
  addSpecOptions,
  applyOrPreview,
  type ChangeOptions,
  requestOf,
} from './change-spec.ts';

export function define(command: Command): void {
  command.addOption(instanceOption());
  addChangeOptions(addSpecOptions(command, { existing: true }).addOption(accountOption()))
    .addHelpText(
      'after',
      examples(
        'kplan update --instance shop -p REPLICAS=5',
        'kplan update --instance shop --reset REPLICAS --dry-run',
        'kplan update --instance shop --regenerate PASSWORD',
      ),
    )
    .action(async (options: ChangeOptions & InstanceOptions) => {
      const client = await connect(options);
      const instance = await chooseInstance(client, options, { changes: true });
      await applyOrPreview(client, { action: 'update', ...requestOf(options), instance }, options);
    });
}
