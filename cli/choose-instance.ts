// Finds the Instance that a command means when --instance is left out.
import { Label } from '../engine/api/labels.ts';
import { parentOf } from '../engine/api/parent.ts';
import { isForbidden } from '../engine/entry-points/errors.ts';
import type { Client, Instance } from '../engine/index.ts';
import { InputError } from '../engine/util/errors.ts';
import { printError } from './output/print.ts';

const MOST_LISTED = 20;

/** A child Instance does not count while its parent exists. Throws unless exactly one Instance is left. */
export function onlyInstance(instances: Instance[], namespace: string): Instance {
  const names = new Set(instances.map(({ metadata }) => metadata.name));
  const [only, ...others] = instances.filter((each) => !names.has(parentOf(each) ?? ''));
  if (only && others.length === 0) return only;
  if (names.size === 0) {
    throw new InputError(
      `there is no Instance in namespace ${namespace}; to look in all namespaces, run: kplan get instances -A`,
    );
  }
  const more = names.size > MOST_LISTED ? `, and ${names.size - MOST_LISTED} more` : '';
  throw new InputError(
    `namespace ${namespace} has ${names.size} Instances, so choose one with --instance: ${[...names].slice(0, MOST_LISTED).join(', ')}${more}`,
  );
}

/**
 * Returns the name given with --instance, or else that of the namespace's only Instance.
 * A command that `changes` the Instance says which one it has chosen. With `operator`, it must belong to that one.
 */
export async function chooseInstance(
  client: Client,
  options: { instance?: string },
  { changes, operator, signal }: { changes?: boolean; operator?: string; signal?: AbortSignal } = {},
): Promise<string> {
  if (options.instance !== undefined) return options.instance;
  const { namespace } = client;
  const instances = await client.list({}, { signal }).catch((error: unknown) => {
    if (!isForbidden(error)) throw error;
    throw new InputError(
      `you may not list the Instances in namespace ${namespace}, so name one with --instance`,
    );
  });
  const { metadata, status } = onlyInstance(instances, namespace);
  const { name } = metadata;
  const installed = status?.target?.operator ?? metadata.labels?.[Label.operator];
  if (operator !== undefined && operator !== installed) {
    throw new InputError(
      `the only Instance in namespace ${namespace} is ${name}, which does not run operator ${operator}; name the Instance with --instance`,
    );
  }
  if (changes) printError(`Using Instance ${name} in namespace ${namespace}.`);
  return name;
}
