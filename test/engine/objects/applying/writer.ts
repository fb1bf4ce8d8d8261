// Calls writeObject in this process, as an Instance named `app` would, in a namespace of the test's own.
import type { TestContext } from 'vitest';
import { expect } from 'vitest';
import { stamp } from '../../../../engine/objects/stamp.ts';
import type { WriteOptions } from '../../../../engine/objects/applying/write-options.ts';
import { writeObject } from '../../../../engine/objects/write.ts';
import { testNamespace } from '../../../support/namespace.ts';
import { connect } from '../../kube/client.ts';

/** Tests read whatever field they like. */
type Stored = ReturnType<typeof JSON.parse>;

/** Without what the server and the controllers add or allocate. */
export function comparable(object) {
  const { status: _status, metadata, ...body } = structuredClone(object);
  const annotations = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !/^(deployment\.kubernetes\.io|deprecated\.daemonset)/.test(key),
  );
  if (object.kind === 'Service') {
    if (body.spec.clusterIP && body.spec.clusterIP !== 'None')
      body.spec.clusterIP = body.spec.clusterIPs = 'allocated';
    if (body.spec.healthCheckNodePort) body.spec.healthCheckNodePort = 'allocated';
    for (const port of body.spec.ports ?? []) if (port.nodePort) port.nodePort = 'allocated';
  }
  return { ...body, labels: metadata.labels, annotations: Object.fromEntries(annotations) };
}

export async function testWriter(context: TestContext) {
  const ns = await testNamespace(context);
  const cluster = await connect(context, { kubeconfig: ns.kubeconfig, namespace: ns.name });
  const owner = {
    name: 'app',
    namespace: ns.name,
    uid: 'uid',
    firstUid: 'uid',
    operator: 'app',
    fieldManager: `kplan/${ns.name}/app`,
    setsReferences: false,
    adopts: true,
  };
  const stamped = (object) => {
    const isGlobal = /^Cluster|Configuration$/.test(object.kind);
    const metadata = { ...object.metadata, namespace: isGlobal ? undefined : ns.name };
    return stamp(structuredClone({ ...object, metadata }), owner);
  };
  const write = (object, options: Partial<WriteOptions> = {}): Promise<Stored> =>
    writeObject(cluster, stamped(object), { owner, probablyExists: true, ...options });
  return {
    ns,
    cluster,
    owner,
    stamped,
    write,
    /** Also checks that a dry run foretells the result. */
    change: async (object, options: Partial<WriteOptions> = {}) => {
      const foretold = await write(object, { ...options, dryRun: true });
      const written = await write(object, options);
      expect(comparable(foretold), 'the dry run').toEqual(comparable(written));
      return written;
    },
    /** Creates the object as kubectl or Helm do, with a plain request. */
    createAs: async (fieldManager: string, object) => {
      const { plural } = await cluster.resource(object.apiVersion, object.kind);
      const root = object.apiVersion === 'v1' ? '/api' : '/apis';
      return cluster.request({
        method: 'POST',
        path: `${root}/${object.apiVersion}/namespaces/${ns.name}/${plural}`,
        query: { fieldManager },
        body: object,
        action: { verb: 'create', target: object.kind },
      });
    },
    patchAs: (fieldManager: string, { apiVersion, kind, metadata }, patch: object): Promise<Stored> =>
      cluster.patch({ apiVersion, kind, name: metadata.name }, patch, { fieldManager }),
  };
}
