import { expect, test } from 'vitest';
import { convert } from './convert.ts';
import { OLD_CRD } from './shop-package.ts';

function convertManifest(text: string) {
  const parameters = [{ name: 'ON', default: 'true' }];
  const result = convert({ templates: { 't.yaml': text }, parameters });
  return {
    ...result,
    conversions: result.conversions.filter((line) => line.startsWith('t.yaml')),
    objects: result.render('t.yaml'),
  };
}

test('removed APIs, labels and namespaces are converted, each with its line', () => {
  const { objects, conversions } = convertManifest(`apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata:
  name: a
  namespace: default
  annotations: {reloader.kudo.dev/instance: x, kudo.dev/instances: z}
spec:
  selector:
    matchLabels:
      kudo.dev/instance: {{ .Name }}
---
apiVersion: "rbac.authorization.k8s.io/v1beta1"
kind: RoleBinding
metadata:
  name: b
subjects:
  - kind: ServiceAccount
    namespace: other
---
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata: {name: c}
`);
  expect(objects).toMatchObject([
    {
      apiVersion: 'policy/v1',
      metadata: {
        namespace: 'ns',
        annotations: { 'reloader.kudo.dev/instance': 'x', 'kudo.dev/instances': 'z' },
      },
      spec: { selector: { matchLabels: { 'kplan.dev/instance': 'demo' } } },
    },
    { apiVersion: 'rbac.authorization.k8s.io/v1', subjects: [{ namespace: 'other' }] },
    { apiVersion: 'policy/v1beta1' },
  ]);
  expect(conversions).toEqual([
    't.yaml:1: policy/v1beta1 becomes policy/v1',
    "t.yaml:5: the namespace is the Instance's, since KUDO ignored any other",
    't.yaml:10: the label kudo.dev/instance becomes kplan.dev/instance',
    't.yaml:12: rbac.authorization.k8s.io/v1beta1 becomes rbac.authorization.k8s.io/v1',
  ]);
});

test.each([
  ['selector: {heritage: kudo}', /does not add the label heritage/],
  ['a: {kudo.dev/skip-hash-calculation: "true"}', /kplan.dev\/hash-ignore/],
  ['run: kubectl kudo plan status', /needs KUDO/],
  ['---\napiVersion: kudo.dev/v1beta1\nkind: Instance\nmetadata: {name: b}', /use an Operator task/],
])('%j is reported', (line, message) => {
  const { problems } = convertManifest(`apiVersion: v1\nkind: A\nmetadata: {name: a}\n${line}\n`);
  expect(problems).toEqual([expect.stringMatching(message)]);
});

test('a v1beta1 CRD becomes a v1 one that still keeps unknown fields', () => {
  const { objects, problems, render } = convertManifest(
    `{{ if eq .Params.ON "true" }}\n${OLD_CRD}{{ end }}\n`,
  );
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  expect(problems).toEqual([]);
  expect(objects).toEqual([
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: {
        name: 'carts.shop.k8s.io',
        annotations: { 'api-approved.kubernetes.io': expect.stringMatching(/^unapproved/) },
      },
      spec: {
        group: 'shop.k8s.io',
        names: { kind: 'Cart', plural: 'carts' },
        scope: 'Namespaced',
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            subresources: { status: {} },
            additionalPrinterColumns: [{ name: 'Size', type: 'integer', jsonPath: '.spec.size' }],
            schema: {
              openAPIV3Schema: {
                ...open,
                properties: { spec: { ...open, properties: { size: { type: 'integer' } } } },
              },
            },
          },
        ],
      },
    },
  ]);
  expect(render('t.yaml', { params: { ON: false } })).toEqual([]);
});

test('a v1beta1 CRD with actions in its spec is reported', () => {
  const { problems } = convertManifest(`---\n${OLD_CRD.replace('version: v1', 'version: {{ .Name }}')}`);
  expect(problems).toEqual([expect.stringMatching(/^t.yaml:2: .* must be moved to v1 by hand/)]);
});
