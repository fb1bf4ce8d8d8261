// The command that removes an Instance.
import type { Command } from 'commander';
import { nameOf, type ObjectRef } from '../../../engine/api/kube-object.ts';
import { confirm } from '../../confirm.ts';
import { type Client, connect, type UninstallRequest } from '../../../engine/index.ts';
import { type ClusterOptions, examples, nameOption } from '../../options/options.ts';
import { type Line, printLines } from '../../output/line.ts';
import { suggestion } from '../../output/suggestion.ts';
import { addRunOptions, runAndReport, type RunFlags, remarkStream } from '../run-and-report.ts';

interface UninstallOptions extends ClusterOptions, RunFlags {
  instance: string;
  purge?: boolean;
  operator?: string;
  force?: boolean;
  yes?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(nameOption('--instance <name>', 'the Instance to remove').makeOptionMandatory())
    .option(
      '--purge',
      'also delete claims, generated secrets, CRDs, Namespaces and objects marked to be kept',
    )
    .option(
      '--operator <name>',
      'purge only what this operator made, if several operators have used the name',
    )
    .option('-y, --yes', 'do not ask before purging')
    .option(
      '--force',
      'continue after a failed cleanup, and leave behind what cannot be deleted or what others use',
    );
  addRunOptions(command)
    .addHelpText(
      'after',
      examples('kplan uninstall --instance shop', 'kplan uninstall --instance shop --purge'),
    )
    .action(run);
}

function listing(heading: string, refs: (ObjectRef & { neededBy?: string })[], home: string): Line[] {
  const lines = refs.map(({ namespace = home, neededBy, ...ref }) => [
    `  ${nameOf(ref)}${namespace === home ? '' : ` in namespace ${namespace}`}${neededBy ? `, which ${neededBy} needs` : ''}`,
  ]);
  return refs.length === 0 ? [] : [[heading], ...lines];
}

async function confirmPurge(client: Client, request: UninstallRequest): Promise<void> {
  const purged = await client.previewPurge(request);
  if (purged.length === 0) return;
  printLines(
    listing('--purge deletes these for good, with the data in them:', purged, client.namespace),
    process.stderr,
  );
  await confirm('Delete them?');
}

async function run(options: UninstallOptions): Promise<void> {
  const { instance, purge, operator, force } = options;
  const request = { instance, purge, operator, force };
  const client = await connect(options);
  const { namespace } = client;
  if (purge && !options.yes && process.stdin.isTTY) await confirmPurge(client, request);
  const continuation = `uninstall${purge ? ' --purge' : ''}${operator ? ` --operator ${operator}` : ''}${force ? ' --force' : ''}`;
  const outcome = await runAndReport(client, options, {
    instance,
    continuation,
    act: (runOptions) => client.uninstall(request, runOptions),
  });
  if (outcome.state === 'failed' && !force) {
    const skip = `To skip the cleanup: ${suggestion(`${continuation} --force`, instance, namespace)}`;
    const retry = `To try again once the cause is fixed: ${suggestion(continuation, instance, namespace)}`;
    printLines([[skip], [retry]], process.stderr);
  }
  // A command that was interrupted before it began has no lists.
  const { deleted = [] } = outcome as Partial<typeof outcome>;
  if (outcome.state !== 'complete')
    return printLines(listing('Deleting:', deleted, namespace), remarkStream(options));
  const kept = purge
    ? 'Not purged:'
    : `Kept, for a reinstall to use (${suggestion('uninstall --purge', instance, namespace)} deletes them):`;
  const lines = [
    [`Instance ${instance} is uninstalled.`],
    ...listing('Deleted:', deleted, namespace),
    ...listing(kept, outcome.kept, namespace),
    ...listing('Left behind:', outcome.left, namespace),
  ];
  printLines(lines, remarkStream(options));
}
