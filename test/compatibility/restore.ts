// Puts the objects that a release stored into a namespace, as if that release had just written them there.
import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { fingerprintOf } from '../../engine/objects/fields/fingerprint.ts';
import type { TestNamespace } from '../support/namespace.ts';
import { testApi } from '../support/test-api.ts';

/**
 * A Secret's fingerprint hashes its owner's UID, so it must change with that. It is replaced only if today's code
 * computes the recorded fingerprint from the recorded UID.
 */
function withNewFingerprint(text: string, secret, recordedOwner: string) {
  const recorded = JSON.parse(
    JSON.stringify(secret).replaceAll(secret.metadata.ownerReferences[0].uid, recordedOwner),
  );
  return text.replace(JSON.stringify(fingerprintOf(recorded, [])), JSON.stringify(fingerprintOf(secret, [])));
}

/** Another release of Kubernetes fills in other defaults. This too is replaced only if today's code computes it. */
function withNewDefaults(text: string, recorded, made) {
  const contentOf = (object) => `\\n${fingerprintOf(object, []).split('\n')[1]}"`;
  return text.replace(contentOf(recorded), contentOf(made));
}

/** Stores the recorded objects again. The server gives them new UIDs, which then replace the old ones throughout. */
export async function restore(ns: TestNamespace, file: string) {
  let text = (await readFile(file, 'utf8')).replaceAll('NAMESPACE', ns.name);
  const api = testApi(ns.kubeconfig);
  const pathOf = ({ apiVersion, kind, metadata }) =>
    `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}/namespaces/${ns.name}/${kind.toLowerCase()}s/${metadata.name}`;
  for (const [index, original] of JSON.parse(text).entries()) {
    // The server had filled in the status and a Secret's type. kplan had not applied them.
    const { status: _status, type: _type, ...object } = JSON.parse(text)[index];
    const { name, labels, annotations, ownerReferences, finalizers, uid } = object.metadata;
    const body = { ...object, metadata: { name, labels, annotations, ownerReferences, finalizers } };
    const manager = encodeURIComponent(`kplan/${ns.name}/${labels?.['kplan.dev/instance']}`);
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    const made = await api.call('PATCH', `${pathOf(object)}?fieldManager=${manager}`, { body, headers });
    text = withNewDefaults(text.replaceAll(uid, made.metadata.uid), object, made);
    if (object.kind === 'Secret' && ownerReferences)
      text = withNewFingerprint(text, made, original.metadata.ownerReferences[0].uid);
  }
  const recorded = JSON.parse(text).filter(
    ({ apiVersion, status }) => apiVersion === 'kplan.dev/v1' && status,
  );
  for (const object of recorded) {
    // The Instance's generation counts the changes that it has been through.
    for (let live; (live = await api.get(pathOf(object))).metadata.generation < object.metadata.generation;) {
      await api.patch(pathOf(object), {
        spec: { drift: live.spec.drift === 'report' ? 'ignore' : 'report' },
      });
    }
    const stored = await api.call('PUT', `${pathOf(object)}/status`, {
      body: { ...(await api.get(pathOf(object))), status: object.status },
    });
    expect(stored.status, 'the CRDs still hold every field').toEqual(object.status);
  }
}
