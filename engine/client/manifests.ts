// Writes a change as manifests, for users who commit them and let another tool apply them.
import { manifestsOf } from '../inspect/preview/manifests.ts';
import { fitsAnnotation } from '../records/operator-versions.ts';
import { type Draft, draftInstall } from '../operations/changes/change.ts';
import { checkedSource } from '../parameters/value-from.ts';
import { packageOf } from './packages.ts';
import type { InstallRequest } from './types/requests.ts';
import type { Manifests } from './types/results.ts';

/** Refuses a secret that someone wrote into a schedule with kubectl, because it would be committed. */
function assertNoSecretArguments({ instance, package: pkg }: Draft): void {
  for (const { plan, args } of instance.spec.schedules ?? []) {
    for (const declaration of pkg.operator.plans[plan]?.parameters ?? [])
      checkedSource(declaration, args?.[declaration.name] ?? null);
  }
}

export function manifestsFor(draft: Draft): Manifests {
  assertNoSecretArguments(draft);
  const { objects, secret } = manifestsOf(draft);
  return { objects, secret, needsServerSideApply: !objects.every(fitsAnnotation) };
}

export async function installManifests(request: InstallRequest): Promise<Manifests> {
  return manifestsFor(await draftInstall(await packageOf(request.package), request.namespace ?? '', request));
}
