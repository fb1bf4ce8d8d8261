// Gives programs a handle for a loaded package, so that the package's inner form stays private.
import type { ChartChoice } from '../api/charts.ts';
import type { Package } from '../package/package.ts';
import { InputError } from '../util/errors.ts';
import type { LoadedPackage } from './types/requests.ts';

const packages = new WeakMap<LoadedPackage, Package>();

export async function load(reference: string, choice?: ChartChoice): Promise<LoadedPackage> {
  const pkg = await packageOf(reference, choice);
  const handle = Object.freeze({ name: pkg.operator.name, version: pkg.operator.operatorVersion });
  packages.set(handle, pkg);
  return handle;
}

export async function packageOf(given: string | LoadedPackage, choice?: ChartChoice): Promise<Package> {
  if (typeof given === 'string') return (await import('../sources/load.ts')).loadPackage(given, '.', choice);
  const pkg = packages.get(given);
  if (!pkg) throw new InputError('package must be a reference such as ./web, or the result of loadPackage');
  return pkg;
}
