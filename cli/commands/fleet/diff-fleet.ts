// Shows what a change would do to many Instances, with one diff for each group that shares it.
import type { DiffGroup, PreparedFleet } from '../../../engine/index.ts';
import { counted } from '../../../engine/util/counted.ts';
import { Exit } from '../../exit.ts';
import type { OutputOptions } from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { leftOutLines, namesOf, resultLine } from '../../output/fleet/report.ts';
import { type Line, printLines, styled } from '../../output/line.ts';
import { previewLines } from '../../output/preview.ts';

function groupLines({ instances, diff }: DiffGroup): Line[] {
  const heading = `${counted(instances.length, 'Instance')}${instances.length > 1 ? ' with the same diff' : ''}`;
  return [
    [],
    [styled('cyan', `${heading}: ${namesOf(instances)}`)],
    ...previewLines(diff, instances[0]?.namespace ?? ''),
  ];
}

async function show(fleet: PreparedFleet, { output }: OutputOptions, drift: boolean): Promise<DiffGroup[]> {
  const groups = await fleet.diff({ drift });
  if (output) await printData({ items: fleet.items, groups }, output);
  else printLines(groups.flatMap(groupLines));
  printLines(fleet.items.filter(({ step }) => step === 'diff').map(resultLine), process.stderr);
  const isRefused =
    fleet.items.some(({ state }) => state === 'failed') ||
    groups.some(({ diff }) => diff.objects.some(({ refused }) => refused));
  if (isRefused) process.exitCode = Exit.failed;
  return groups;
}

export async function showDryRun(fleet: PreparedFleet, options: OutputOptions): Promise<void> {
  await show(fleet, options, false);
}

export async function showDiff(fleet: PreparedFleet, options: OutputOptions): Promise<void> {
  printLines([...leftOutLines(fleet.items), ...fleet.notes.map((note) => [note])], process.stderr);
  const groups = await show(fleet, options, true);
  if (groups.some(({ diff }) => diff.plans.length + diff.objects.length > 0)) process.exitCode = Exit.failed;
}
