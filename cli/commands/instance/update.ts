import type { Command } from 'commander';
import { prepareUpdate } from '../../../engine/operations/change.ts';
import { connect } from '../../connect.ts';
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
      const cluster = await connect(options);
      await applyOrPreview(
        cluster,
        await prepareUpdate(cluster, options.instance, requestOf(options)),
        options,
      );
    });
}
