// These are the health rules for the kinds of Istio. They follow its API reference and its CRDs.
import { type BuiltInRule } from '../rule.ts';

export const ISTIO_RULES: BuiltInRule[] = [
  {
    // Istio writes a status only where its analysis is switched on.
    groups: ['extensions.istio.io', 'networking.istio.io', 'security.istio.io', 'telemetry.istio.io'],
    existsWhen: '!has(object.status) || !has(object.status.validationMessages)',
    healthy: "object.status.validationMessages.all(m, !has(m.level) || string(m.level) != 'ERROR')",
    awaits: 'the errors in its validationMessages to go',
  },
  {
    groups: ['install.istio.io'],
    kinds: ['IstioOperator'],
    healthy: "object.status.status == 'HEALTHY'",
    awaits: 'the status HEALTHY',
  },
];
