// The command that takes an Instance back to an earlier version and its parameters.
import type { Command } from 'commander';
import { connect } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import { examples, instanceOption, type InstanceOptions } from '../../options/options.ts';
import { addChangeOptions, applyOrPreview, type ChangeOptions } from './change-spec.ts';

export function define(command: Command): void {
  command.description(
    'Go back to the version and parameters of the last complete rollout. If those are running now, go back to the rollout before it. Data is not rolled back.',
  );
  addChangeOptions(command.addOption(instanceOption()))
    .addHelpText(
      'after',
      examples('kplan rollback --instance shop --dry-run', 'kplan rollback --instance shop'),
    )
    .action(async (options: ChangeOptions & InstanceOptions) => {
      const client = await connect(options);
      const instance = await chooseInstance(client, options, { changes: true });
      await applyOrPreview(client, { action: 'rollback', instance }, options);
    });
}
