import type { Command } from 'commander';
import { purgeable, uninstall } from '../../engine/instance/uninstall.ts';
import type { Cluster } from '../../engine/kube/cluster.ts';
import { InputError } from '../../engine/values/errors.ts';
import { nameOf, type ObjectRef } from '../../engine/values/kube-object.ts';
import { addAttendOptions, attend, type AttendOptions, remarkStream } from '../attend.ts';
import { connect } from '../connect.ts';
import { examples, instanceOption, type InstanceOptions } from '../options.ts';
import { type Line, printLines } from '../output/line.ts';
import { suggestion } from '../output/suggestion.ts';

interface UninstallOptions extends InstanceOptions, AttendOptions {
  purge?: boolean;
  force?: boolean;
  yes?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(instanceOption())
    .option(
      '--purge',
      'also delete claims, generated secrets, CRDs, Namespaces and objects marked to be kept',
    )
    .option('-y, --yes', 'do not ask before purging')
    .option('--force', 'go on after a failed cleanup, and leave behind what will not go');
  addAttendOptions(command)
    .addHelpText(
      'after',
      examples('kplan uninstall --instance shop', 'kplan uninstall --instance shop --purge'),
    )
    .action(run);
}

function listing(heading: string, refs: ObjectRef[], home: string): Line[] {
  const where = ({ namespace = home }: ObjectRef): string =>
    namespace === home ? '' : ` in namespace ${namespace}`;
  return refs.length === 0 ? [] : [[heading], ...refs.map((ref) => [`  ${nameOf(ref)}${where(ref)}`])];
}

async function confirmPurge(cluster: Cluster, instance: string): Promise<void> {
  const doomed = await purgeable(cluster, instance);
  if (doomed.length === 0) return;
  printLines(
    listing('--purge deletes these for good, with the data in them:', doomed, cluster.namespace),
    process.stderr,
  );
  const { createInterface } = await import('node:readline');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.on('close', () => resolve('')).question('Delete them? [y/N] ', resolve);
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new InputError('not confirmed, so nothing was deleted');
}

async function run(options: UninstallOptions): Promise<void> {
  const { instance, purge, force } = options;
  const cluster = await connect(options);
  const { namespace } = cluster;
  if (purge && !options.yes && process.stdin.isTTY) await confirmPurge(cluster, instance);
  const continuation = `uninstall${purge ? ' --purge' : ''}${force ? ' --force' : ''}`;
  const outcome = await attend(cluster, options, {
    instance,
    continuation,
    act: (runOptions) => uninstall(cluster, { instance, purge, force }, runOptions),
  });
  if (outcome.state === 'failed' && !force) {
    const advice = `Run this command again to retry, or pass over the cleanup with: ${suggestion(`${continuation} --force`, instance, namespace)}`;
    printLines([[advice]], process.stderr);
  }
  if (outcome.state !== 'complete') return;
  const kept = `Kept, for a reinstall to use (${suggestion('uninstall --purge', instance, namespace)} deletes the claims, Secrets and ConfigMaps):`;
  const lines = [
    [`Instance ${instance} is uninstalled.`],
    ...listing(kept, outcome.kept, namespace),
    ...listing('Left behind:', outcome.left, namespace),
  ];
  printLines(lines, remarkStream(options));
}
