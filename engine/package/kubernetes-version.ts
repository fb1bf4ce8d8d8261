// This module checks the range of Kubernetes versions that a package says it runs on.
import { InputError } from '../util/errors.ts';
import type { Package } from './package.ts';

/** Refuses a cluster outside the package's `kubernetesVersion`. */
export async function checkKubernetesVersion(
  { operator }: Pick<Package, 'operator'>,
  version: string,
): Promise<void> {
  const { name, kubernetesVersion: range } = operator;
  if (range === undefined) return;
  const { default: satisfies } = await import('semver/functions/satisfies.js');
  // Vendors' suffixes, as in v1.30.2-gke.100, would count as pre-releases.
  const [, major = '0', minor = '0', patch = '0'] = /(\d+)\.(\d+)(?:\.(\d+))?/.exec(version) ?? [];
  if (satisfies(`${major}.${minor}.${patch}`, range)) return;
  throw new InputError(`${name} needs Kubernetes ${range}, but the cluster runs ${version}`);
}

export async function isVersionRange(range: string): Promise<boolean> {
  const { default: validRange } = await import('semver/ranges/valid.js');
  return validRange(range) !== null;
}
