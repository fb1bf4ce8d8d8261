import { print } from './print.ts';

export async function printData(value: unknown, format: 'json' | 'yaml'): Promise<void> {
  if (format === 'json') return print(JSON.stringify(value, null, 2));
  const { stringify } = await import('yaml');
  print(stringify(value));
}
