// Says what a change does to certificates, and takes out of its spec what belonged to entries that are gone.
import type { CertificateStatus } from '../../api/explain/certificates.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import { splitEntryName } from '../../package/parameters/entries.ts';
import type { ResolvedSpec } from '../../reconcile/spec/resolve-spec.ts';
import { formatDuration } from '../../util/duration.ts';
import { isJsonObject } from '../../util/json.ts';

/** Otherwise an entry that comes back would get the value that was once given for it. */
export function withoutRemovedEntries(instance: Instance, resolved: ResolvedSpec | undefined): Instance {
  const isRemoved = (name: string): boolean => {
    const [parameter, key] = splitEntryName(name);
    const map = resolved?.scope.params[parameter];
    return key !== undefined && isJsonObject(map) && !Object.hasOwn(map, key);
  };
  const kept = <T>(map: Record<string, T> | undefined): Record<string, T> | undefined => {
    if (!Object.keys(map ?? {}).some(isRemoved)) return map;
    const entries = Object.entries(map ?? {}).filter(([name]) => !isRemoved(name));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const { spec } = instance;
  return {
    ...instance,
    spec: { ...spec, parameters: kept(spec.parameters), regenerate: kept(spec.regenerate) },
  };
}

function describeStage({ stage, graceSeconds = 0 }: CertificateStatus): string {
  const when =
    graceSeconds > 0
      ? `${formatDuration(graceSeconds * 1000)} after this rollout, by the controller or the next kplan update`
      : 'in the next rollout';
  return stage === 'Trusting'
    ? `the new CA is only trusted for now. It comes into use ${when}`
    : `the old CA is still trusted. It is removed ${when}`;
}

export function certificateNotes({ status }: Instance, resolved: ResolvedSpec | undefined): string[] {
  const { certificates = [], renewed = [] } = resolved ?? {};
  return certificates.flatMap((certificate) => {
    const { parameter, stage, rolledOutAt } = certificate;
    if (stage && !rolledOutAt) return `certificate ${parameter}: ${describeStage(certificate)}`;
    if (!renewed.includes(parameter)) return [];
    const wasStaged = status?.certificates?.some((each) => each.parameter === parameter && each.stage);
    return `certificate ${parameter}${wasStaged ? ': the old CA is no longer trusted' : ' is due, so it is renewed'}`;
  });
}
