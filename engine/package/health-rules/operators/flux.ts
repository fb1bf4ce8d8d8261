// These are the health rules for the kinds of Flux. They follow its API reference and its CRDs.
import { allOf, type BuiltInRule, isTrue } from '../rule.ts';

const FLUX_READY = {
  healthy: allOf(isTrue('Ready'), `!${isTrue('Reconciling')}`),
  failed: isTrue('Stalled'),
  awaits: 'Ready=True',
};
export const FLUX_RULES: BuiltInRule[] = [
  {
    groups: ['source.toolkit.fluxcd.io'],
    kinds: ['HelmRepository'],
    existsWhen: "object.spec.type == 'oci'",
    ...FLUX_READY,
  },
  {
    groups: ['notification.toolkit.fluxcd.io'],
    kinds: ['Alert', 'Provider'],
    existsWhen: "!object.apiVersion.matches('/v1beta[12]$')",
    ...FLUX_READY,
  },
  { groups: ['*.toolkit.fluxcd.io'], ...FLUX_READY },
];
