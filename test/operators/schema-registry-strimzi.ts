// Strimzi itself does not run. These are the shapes of its objects, and the tests write what it would write.
import type { TestNamespace } from '../support/namespace.ts';

const apiVersion = 'kafka.strimzi.io/v1';

const definitionOf = (kind: string) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.kafka.strimzi.io` },
  spec: {
    group: 'kafka.strimzi.io',
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: ['v1', 'v1beta2'].map((name) => ({
      name,
      served: true,
      storage: name === 'v1',
      subresources: { status: {} },
      schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
    })),
  },
});

export const ready = { type: 'Ready', status: 'True' };

export function strimziIn(ns: TestNamespace) {
  const setStatus = async (kind: string, name: string, status: object) => {
    const resource = `${kind}.kafka.strimzi.io`;
    const observedGeneration = (await ns.get(resource, name)).metadata.generation;
    await ns.patch(resource, name, { status: { observedGeneration, ...status } }, { subresource: 'status' });
  };
  return {
    setStatus,
    define: () => ns.apply(['Kafka', 'KafkaUser'].map(definitionOf)),
    /** A ready Kafka named `events`, all of whose listeners lead to `bootstrapServers`. */
    kafka: async (bootstrapServers: string, listeners: { name: string }[], more = {}) => {
      const spec = { kafka: { listeners, ...more } };
      await ns.apply({ apiVersion, kind: 'Kafka', metadata: { name: 'events' }, spec });
      await setStatus('kafka', 'events', {
        conditions: [
          { type: 'Warning', status: 'True', reason: 'KafkaStorage', message: 'One replica' },
          ready,
        ],
        listeners: listeners.map(({ name }) => ({ name, bootstrapServers })),
      });
    },
    user: (name: string, spec: object) =>
      ns.apply({ apiVersion, kind: 'KafkaUser', metadata: { name }, spec }),
    secret: (name: string, stringData: object) =>
      ns.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData }),
  };
}
