// Finds the texts that a user has given as a chart's values. A chart does not say which of them are secret.
import type { InstanceName } from '../../api/instance-name.ts';
import type { Values } from '../../api/kplan-objects.ts';
import { leavesOf } from '../../helm/fields.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { parseStoredValues } from '../../package/charts/values.ts';
import type { Package } from '../../package/package.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';

/** Shorter texts, like true and false, are settings, and masking them would hide pieces of every line. */
function isWorthMasking(text: string): boolean {
  return text.length >= 4 && !['true', 'false', 'null'].includes(text);
}

/** It sends no request for a package that takes no values. */
export async function chartValueTexts(
  cluster: Cluster,
  instance: InstanceName,
  { parameters }: Package,
  rollout: Pick<Values, 'parameters' | 'secrets'>,
): Promise<string[]> {
  const names = parameters.filter(({ chartValues }) => chartValues).map(({ name }) => name);
  if (names.length === 0) return [];
  const values = await new FrozenValues(cluster, instance).open(rollout);
  return names
    .flatMap((name) => leavesOf(parseStoredValues(values[name])).map(({ text }) => text))
    .filter(isWorthMasking);
}
