// A package with a CA and a certificate, for the tests on the cluster.
import type { AppSpec } from '../../../support/app.ts';
import { configMap, secret } from '../../../support/manifests.ts';
import type { TestNamespace } from '../../../support/namespace.ts';

const names = [
  'db.test',
  '{{#each (range params.N)}}{{instance.name}}-{{this}}.{{platform.clusterDomain}} {{/each}}',
];

export const tlsApp = {
  parameters: [
    { name: 'N', type: 'integer', default: 1 },
    { name: 'GRACE', default: '7d' },
    { name: 'LIFE', default: '90d' },
    { name: 'CA', generate: { ca: { grace: '{{params.GRACE}}' } } },
    { name: 'TLS', generate: { certificate: { issuer: 'CA', names, validFor: '{{params.LIFE}}' } } },
  ],
  apply: {
    tls: secret('tls', { cert: '{{params.TLS.cert}}', key: '{{params.TLS.key}}', ca: '{{params.TLS.ca}}' }),
    settings: configMap('settings', { n: '{{params.N}}' }),
  },
  plans: { deploy: ['tls', 'settings'] },
} satisfies AppSpec;

export function decoded({ data }): Record<string, string> {
  return Object.fromEntries(
    Object.entries<string>(data).map(([key, text]) => [key, Buffer.from(text, 'base64').toString()]),
  );
}

export const tlsIn = async (ns: TestNamespace) => decoded(await ns.get('Secret', 'tls'));
