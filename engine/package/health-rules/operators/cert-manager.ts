// These are the health rules for the kinds of cert-manager. They follow its API reference and its CRDs.
import { allOf, type BuiltInRule, hasReason, isTrue, READY } from '../rule.ts';

export const CERT_MANAGER_RULES: BuiltInRule[] = [
  {
    // While a new one is issued, Ready is about the old certificate.
    groups: ['cert-manager.io'],
    kinds: ['Certificate'],
    healthy: allOf(isTrue('Ready'), `!${isTrue('Issuing')}`),
    awaits: 'Ready=True',
  },
  {
    groups: ['cert-manager.io'],
    kinds: ['CertificateRequest'],
    ...READY,
    failed: `${isTrue(['Denied', 'InvalidRequest'])} || ${hasReason('Ready', ['Failed', 'Denied'])}`,
  },
  { groups: ['cert-manager.io'], kinds: ['Issuer', 'ClusterIssuer'], ...READY },
  {
    groups: ['acme.cert-manager.io'],
    healthy: "object.status.state == 'valid'",
    failed: "object.status.state in ['invalid', 'expired', 'errored']",
    awaits: 'the state valid',
  },
];
