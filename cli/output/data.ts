// This module prints a command's result as JSON or YAML.
import { print } from './print.ts';

export async function printData(value: unknown, format: 'json' | 'yaml'): Promise<void> {
  if (format === 'json') return print(JSON.stringify(value, null, 2));
  const { toYaml } = await import('../../engine/entry-points/yaml.ts');
  print(toYaml(value));
}

export function printList(items: unknown[], format: 'json' | 'yaml'): Promise<void> {
  return printData({ apiVersion: 'v1', kind: 'List', items }, format);
}
