// The part of `kplan get` that lists triggers.
import { connect, type ListRequest, type TriggerInfo } from '../../../engine/index.ts';
import { InputError } from '../../../engine/util/errors.ts';
import type { ClusterOptions, OutputOptions } from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { printLines } from '../../output/line.ts';
import { type Columns, objectTable } from '../../output/listings.ts';
import { printError } from '../../output/print.ts';
import { ageOf } from '../../output/states.ts';

const columns: Columns<TriggerInfo> = {
  INSTANCE: ({ instance }) => instance,
  NAME: ({ name }) => name,
  PLAN: ({ plan }) => plan,
  STATE: ({ state }) => state,
  FIRINGS: ({ firings }) => String(firings),
  LAST: ({ endedAt }, now) => (endedAt ? `${ageOf(endedAt, now)} ago` : '-'),
  MESSAGE: ({ message }) => message,
};

export async function showTriggers(
  name: string | undefined,
  options: ClusterOptions & OutputOptions & ListRequest,
): Promise<void> {
  const { allNamespaces, selector, instance, output } = options;
  const client = await connect(options);
  const where = allNamespaces ? 'any namespace' : `namespace ${client.namespace}`;
  const all = await client.listTriggers({ allNamespaces, selector, instance });
  const items = all.filter((each) => name === undefined || each.name === name);
  if (name !== undefined && items.length === 0)
    throw new InputError(`there is no trigger ${name} in ${where}`);
  if (output) return printData({ items }, output);
  if (items.length === 0) return printError(`No triggers in ${where}.`);
  const shown: Columns<TriggerInfo> = allNamespaces
    ? { NAMESPACE: ({ namespace }) => namespace, ...columns }
    : columns;
  printLines(objectTable(shown, items, client.now()));
}
