// Masks values in a spec that may be secrets in plain text. A spec may have been refused for exactly that reason, so a
// value is shown only if an executor has accepted its parameter as not secret.
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import type { JsonObject } from '../util/json.ts';
import { sourceOf } from './value-from.ts';

function maskUnknown(
  given: JsonObject | undefined,
  accepted: (JsonObject | undefined)[],
): JsonObject | undefined {
  const entries = Object.entries(given ?? {}).map(([name, value]) => {
    // A secret that was not set is recorded as null among the plain values.
    const isPlain = accepted.some((values) => (values?.[name] ?? null) !== null);
    return [name, isPlain || value === null || sourceOf(value) ? value : '[redacted]'] as const;
  });
  return given && Object.fromEntries(entries);
}

/** Masks the arguments of a run's spec or of a schedule. */
export function withoutPlainSecrets<T extends { plan: string; args?: JsonObject }>(
  call: T,
  runs: PlanRun[],
): T {
  const accepted = runs
    .filter(({ spec }) => spec.plan === call.plan)
    .map(({ status }) => status?.inputs?.args);
  return { ...call, args: maskUnknown(call.args, accepted) };
}

export function instanceWithoutPlainSecrets(instance: Instance, runs: PlanRun[]): Instance {
  const { spec, status } = instance;
  const parameters = maskUnknown(spec.parameters, [status?.target?.parameters]);
  const schedules = spec.schedules?.map((schedule) => withoutPlainSecrets(schedule, runs));
  return { ...instance, spec: { ...spec, parameters, schedules } };
}
