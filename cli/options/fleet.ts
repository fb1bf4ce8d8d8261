// The flags that turn a command for one Instance into one for many.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { nameOption, numberOption } from './options.ts';

/** Chooses objects by label, or in every namespace. */
export interface SelectorOptions {
  selector?: string;
  allNamespaces?: boolean;
}

/** Says how the selected Instances are worked through. */
export interface FleetOptions extends SelectorOptions {
  waves?: string;
  check?: string;
  maxFailures?: number;
  parallel?: number;
  rollbackOnFailure?: boolean;
  since?: Date;
  yes?: boolean;
}

const GROUP = 'Options for many Instances:';

export function addSelectorOptions(command: Command): Command {
  return command
    .addOption(nameOption('-l, --selector <selector>', 'choose by label, as in tier=prod').helpGroup(GROUP))
    .addOption(new Option('-A, --all-namespaces', 'look in every namespace').helpGroup(GROUP));
}

export function addFleetOptions(command: Command, own: Option): Command {
  const options = [
    nameOption('--waves <sizes>', 'cumulative sizes of the waves, as in 1,25%,100% (default: 1,100%)'),
    nameOption('--check <plan>', 'a plan that must also complete on each Instance'),
    numberOption(
      '--max-failures <number>',
      'begin nothing more after more failures than this (default: 0)',
      0,
    ),
    numberOption('--parallel <number>', 'Instances of a wave to work on at once (default: 25)', 1),
    own,
    new Option('-y, --yes', 'do not ask before the first wave'),
  ];
  addSelectorOptions(command);
  for (const option of options) command.addOption(option.helpGroup(GROUP));
  return command;
}

export function rollbackOption(): Option {
  return new Option('--rollback-on-failure', 'roll back an Instance whose rollout or check fails');
}

export function sinceOption(): Option {
  const description = 'leave out Instances on which the plan has completed since this time';
  return new Option('--since <time>', description).argParser((text: string) => {
    const time = new Date(text);
    // A time with no zone would mean different things on different machines.
    if (/^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/.test(text) && !Number.isNaN(time.getTime())) return time;
    throw new InvalidArgumentError('Write a time with its zone, such as 2026-03-01T09:30:00Z.');
  });
}

export function selectsMany({ selector, allNamespaces }: SelectorOptions): boolean {
  return selector !== undefined || allNamespaces === true;
}

/** Whether a flag asks for more than the plain change or run of one Instance. */
export function hasWavePolicy(options: FleetOptions): boolean {
  const { waves, check, maxFailures, parallel, rollbackOnFailure, since } = options;
  return [waves, check, maxFailures, parallel, rollbackOnFailure, since].some((each) => each !== undefined);
}
