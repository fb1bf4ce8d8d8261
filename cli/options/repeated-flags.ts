// Refuses a flag that is given twice. Commander would keep only the last value, and ignore the first in silence.
import type { Command } from 'commander';
import { InputError } from '../../engine/util/errors.ts';

/** Makes the command refuse a flag that takes one value and is given different ones. */
export function refuseRepeatedFlags(command: Command): void {
  const given = new Map<string, { flag: string; value: unknown }>();
  for (const option of command.options) {
    const [name, flag] = [option.attributeName(), option.long ?? option.flags];
    // Commander's own listener was added first, so it has stored the value.
    command.on(`option:${option.name()}`, () => {
      const value: unknown = command.getOptionValue(name);
      const earlier = given.get(name);
      given.set(name, { flag, value });
      if (!earlier || earlier.value === value || Array.isArray(value)) return;
      throw new InputError(
        earlier.flag === flag
          ? `${flag} is given twice, with different values, but it takes only one`
          : `${earlier.flag} and ${flag} contradict each other: give only one`,
      );
    });
  }
}
