// A custom kind whose controller the test plays.
import type { TestContext } from 'vitest';
import { testNamespace } from './namespace.ts';

/** A namespace, and a kind `Widget` in a group of its own that `define` installs. */
export async function widgets(context: TestContext) {
  const ns = await testNamespace(context);
  const group = `${ns.name}.example.com`;
  const type = { apiVersion: `${group}/v1`, kind: 'Widget' };
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  context.onTestFinished(() => ns.remove('CustomResourceDefinition', `widgets.${group}`));
  return {
    ns,
    type,
    widget: { ...type, metadata: { name: 'w' }, spec: { size: 1 } },
    define: (subresources: object = { status: {} }) =>
      ns.apply({
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `widgets.${group}` },
        spec: {
          group,
          scope: 'Namespaced',
          names: { kind: 'Widget', plural: 'widgets' },
          versions: [{ name: 'v1', served: true, storage: true, schema, subresources }],
        },
      }),
    read: () => ns.get(`widgets.${group}`, 'w'),
    report: (status: object) => ns.patch(`widgets.${group}`, 'w', { status }, { subresource: 'status' }),
  };
}
