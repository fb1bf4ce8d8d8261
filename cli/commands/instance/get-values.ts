// Prints the values that were given to an Instance's chart.
import { connect } from '../../../engine/index.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { chooseInstance } from '../../choose-instance.ts';
import { type SelectorOptions, selectsMany } from '../../options/fleet.ts';
import type { InstanceOptions, OutputOptions } from '../../options/options.ts';
import { printData } from '../../output/data.ts';

export async function showValues(
  name: string | undefined,
  options: InstanceOptions & OutputOptions & SelectorOptions,
): Promise<void> {
  if (selectsMany(options) || (name ?? options.instance) !== (options.instance ?? name))
    throw new InputError('get values shows the values of one Instance: name only that');
  const client = await connect(options);
  const instance = await chooseInstance(client, { ...options, instance: name ?? options.instance });
  await printData(await client.chartValues({ instance }), options.output ?? 'yaml');
}
