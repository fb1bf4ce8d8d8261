import type { Command } from 'commander';
import { prepareRollback } from '../../../engine/operations/change.ts';
import { connect } from '../../connect.ts';
import { examples, instanceOption, type InstanceOptions } from '../../options/options.ts';
import { addChangeOptions, applyOrPreview, type ChangeOptions } from './change-spec.ts';

export function define(command: Command): void {
  command.description(
    'Go back to the version and parameters last rolled out or, if those run now, to the ones before. Data is not rolled back.',
  );
  addChangeOptions(command.addOption(instanceOption()))
    .addHelpText(
      'after',
      examples('kplan rollback --instance shop --dry-run', 'kplan rollback --instance shop'),
    )
    .action(async (options: ChangeOptions & InstanceOptions) => {
      const cluster = await connect(options);
      await applyOrPreview(cluster, await prepareRollback(cluster, options.instance, options), options);
    });
}
