// Finds the operators that come with kplan.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Returns the nearest `operators` folder above this code, whether it runs from source or from a bundle. */
function shippedFolder(): string | undefined {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, 'operators'))) {
    if (existsSync(join(folder, 'package.json')) || folder === dirname(folder)) return undefined;
    folder = dirname(folder);
  }
  return join(folder, 'operators');
}

/** A library that the operators import lies among them, and may have an operator.yaml too. */
function isPackage(file: string): boolean {
  return existsSync(file) && /^operatorVersion:/m.test(readFileSync(file, 'utf8'));
}

/** Returns the folder of each shipped operator, by name. */
export function shippedOperators(): Map<string, string> {
  const root = shippedFolder();
  if (root === undefined) return new Map();
  const names = readdirSync(root).filter((name) => isPackage(join(root, name, 'operator.yaml')));
  return new Map(names.sort().map((name) => [name, join(root, name)]));
}
