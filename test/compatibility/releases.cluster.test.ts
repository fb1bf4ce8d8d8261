import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fingerprintOf } from '../../engine/objects/fields/fingerprint.ts';
import { configMap } from '../support/manifests.ts';
import { type TestNamespace, testNamespace } from '../support/namespace.ts';
import { testApi } from '../support/test-api.ts';

const fixtures = join(import.meta.dirname, 'fixtures');
const INSTANCE = ['--instance', 'app-instance'];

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
async function restore(ns: TestNamespace, folder: string) {
  let text = (await readFile(join(folder, 'objects.json'), 'utf8')).replaceAll('NAMESPACE', ns.name);
  const api = testApi();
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

describe.concurrent.for(await readdir(fixtures))('what release %s wrote', (release) => {
  const folder = join(fixtures, release);

  test('still opens, and its unfinished run goes on from where it was', async (context) => {
    const ns = await testNamespace(context);
    const ok = async (...args: string[]) => {
      const result = await ns.kplan([...args, ...INSTANCE]);
      expect(result.code, result.output).toBe(0);
      return result;
    };
    await ns.kplan(['get', 'instances']);
    await restore(ns, folder);
    const login = (await ns.get('Secret', 'login')).data;
    expect((await ok('plan', 'logs')).stdout).toContain('counted');
    await ns.apply(configMap('open-gate'));
    expect((await ok('plan', 'resume', '-o', 'json')).json().status).toMatchObject({
      state: 'COMPLETE',
      message: 'now 4',
    });
    expect((await ns.get('ConfigMap', 'part-3')).data).toEqual({ was: '1', rows: '7' });
    expect(await ns.list('Job')).toEqual([]);

    // The same package is the same OperatorVersion, so nothing is owed.
    for (const form of ['package', 'package.tgz']) await ok('upgrade', join(folder, form));
    expect((await ok('plan', 'history', '-o', 'json')).json().items).toHaveLength(2);
    await ok('plan', 'trigger', '--name', 'deploy');
    expect((await ns.get('Secret', 'login')).data).toEqual(login);
    const large = await ns.kplan(['plan', 'trigger', '--name', 'deploy', '--instance', 'large']);
    expect(large.output).toContain('300000 characters');
    await ok('uninstall');
    expect(await ns.list('ConfigMap', 'kplan.dev/instance')).toEqual([]);
  });
});
