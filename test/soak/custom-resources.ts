// A custom kind for the soak's packages, and a controller that takes its time to report on it.
import { setTimeout as sleep } from 'node:timers/promises';
import { Api } from '../cluster/api.ts';
import { follow } from '../cluster/inside/follow.ts';
import { eventually } from '../support/eventually.ts';
import type { Dice } from './dice.ts';
import type { Network } from './network.ts';

const group = 'soak.example.com';
export const gadgetType = { apiVersion: `${group}/v1`, kind: 'Gadget' };
export const gadgetsPath = `/apis/${group}/v1/gadgets`;

const definition = {
  metadata: { name: `gadgets.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind: 'Gadget', plural: 'gadgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

const role = {
  metadata: { name: 'gadgets', labels: { 'rbac.authorization.k8s.io/aggregate-to-edit': 'true' } },
  rules: [{ apiGroups: [group], resources: ['gadgets'], verbs: ['*'] }],
};

/** A Gadget's spec says which phase it is to reach. With none, it never gets a status. */
export async function serveGadgets(kubeconfig: string, { asUser }: Network, dice: Dice) {
  await asUser((api) => api.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', definition));
  await asUser((api) => api.post('/apis/rbac.authorization.k8s.io/v1/clusterroles', role));
  const watcher = new Api(kubeconfig);
  await eventually(() => watcher.get(gadgetsPath));
  follow(watcher, gadgetsPath, async (gadget) => {
    const { metadata, spec, status } = gadget as typeof gadget & Record<string, Record<string, unknown>>;
    if (!spec?.reach || status?.observedGeneration === metadata.generation) return;
    await sleep(dice.between(0, 800));
    const path = `/apis/${group}/v1/namespaces/${metadata.namespace}/gadgets/${metadata.name}/status`;
    const { resourceVersion, generation: observedGeneration } = metadata;
    const change = { metadata: { resourceVersion }, status: { observedGeneration, phase: spec.reach } };
    await asUser((api) => api.patch(path, change));
  });
}
