// Gathers the secret values that a run starts or resumes with.
import type { PlanRun } from '../api/kplan-objects.ts';
import { isForbidden } from '../kube/errors.ts';
import type { Owner } from '../objects/owner.ts';
import type { Package } from '../package/package.ts';
import { type MaskedValues, RunSecrets } from '../run/run-secrets.ts';
import type { Scope } from '../template/scope.ts';
import { hasMask } from '../util/redact.ts';
import { secretValuesOf } from './base-scope.ts';
import type { FrozenValues } from './frozen-values.ts';

/** Returns the texts that a user with only `view` can read: the package, and the values that are not secret. */
function publicTexts({ files }: Package, { params, args, instance, run, secrets }: Scope): string[] {
  const open = [
    ...Object.entries(params).filter(([name]) => !secrets.params.includes(name)),
    ...Object.entries(args).filter(([name]) => !secrets.args.includes(name)),
  ];
  return [...Object.values(files), JSON.stringify([open, instance, run])];
}

/** An account with no right to Secrets keeps masked values in memory only. */
function unlessForbidden(error: unknown): undefined {
  if (!isForbidden(error)) throw error;
}

export async function secretsOfRun(
  run: PlanRun,
  frozen: FrozenValues,
  { pkg, scope, owner }: { pkg: Package; scope: Scope; owner: Owner },
): Promise<RunSecrets> {
  const { name } = run.metadata;
  const own = secretValuesOf(scope);
  const recorded = JSON.stringify(run.status ?? {});
  const masked = hasMask(recorded) ? await frozen.maskedValues(name).catch(unlessForbidden) : undefined;
  return new RunSecrets({
    values: own.some((value) => value !== null) ? [...own, ...(await frozen.all())] : [],
    masked: (masked ?? {}) as MaskedValues,
    recorded,
    isPublic: (text) => publicTexts(pkg, scope).some((each) => each.includes(text)),
    store: (values) => frozen.keepMaskedValues(name, values, owner).catch(unlessForbidden),
  });
}
