import type { Command } from 'commander';
import { prepareUpdate } from '../../../engine/operations/change.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { connect } from '../../connect.ts';
import { examples, instanceOption, type InstanceOptions, PACKAGE_HELP } from '../../options/options.ts';
import {
  accountOption,
  addChangeOptions,
  addSpecOptions,
  applyOrPreview,
  type ChangeOptions,
  requestOf,
} from './change-spec.ts';

export function define(command: Command): void {
  command.argument('<package>', PACKAGE_HELP).addOption(instanceOption());
  addChangeOptions(addSpecOptions(command, { existing: true }).addOption(accountOption()))
    .addHelpText(
      'after',
      examples(
        'kplan upgrade ./web --instance shop',
        'kplan upgrade web-2.0.0.tgz --instance shop -p CACHE=true --dry-run',
      ),
    )
    .action(async (reference: string, options: ChangeOptions & InstanceOptions) => {
      const request = { ...requestOf(options), package: await loadPackage(reference) };
      const cluster = await connect(options);
      await applyOrPreview(cluster, await prepareUpdate(cluster, options.instance, request), options);
    });
}
