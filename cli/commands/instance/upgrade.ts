// The command that moves an Instance to another version of its package.
import type { Command } from 'commander';
import { connect, loadPackage } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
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
      const client = await connect(options);
      const instance = await chooseInstance(client, options, {
        changes: true,
        operator: request.package.name,
      });
      await applyOrPreview(client, { action: 'update', ...request, instance }, options);
    });
}
