// Writes a change as manifests, for users who commit them and let another tool apply them.
import { manifestsOf } from '../inspect/preview/manifests.ts';
import { fitsAnnotation } from '../records/operator-versions.ts';
import { type Draft, draftInstall } from '../operations/change.ts';
import { packageOf } from './packages.ts';
import type { InstallRequest } from './requests.ts';
import type { Manifests } from './results.ts';

export function manifestsFor(draft: Draft): Manifests {
  const { objects, secret } = manifestsOf(draft);
  return { objects, secret, needsServerSideApply: !objects.every(fitsAnnotation) };
}

export async function installManifests(request: InstallRequest): Promise<Manifests> {
  return manifestsFor(await draftInstall(await packageOf(request.package), request.namespace ?? '', request));
}
