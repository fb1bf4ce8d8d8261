import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadConnection } from '../../../../engine/kube/config/kubeconfig.ts';
import { writePackage } from '../../../support/package-folder.ts';
import { startProcess } from '../../../support/process.ts';

const name = fc.constantFrom('a', 'b');
const names = fc.subarray(['a', 'b'], { minLength: 1 });
const file = fc.record({
  current: fc.option(name),
  clusters: names,
  users: names,
  contexts: names,
  cluster: name,
  user: name,
});

test('several files merge as in kubectl', async (context) => {
  const samples = fc.sample(fc.array(file, { minLength: 2, maxLength: 3 }), { seed: 2, numRuns: 15 });
  let usable = 0;
  for (const files of samples) {
    const documents = files.map(({ current, clusters, users, contexts, cluster, user }, n) => ({
      'current-context': current ?? '',
      clusters: clusters.map((name) => ({ name, cluster: { server: `https://127.0.0.1/${name}${n}` } })),
      users: users.map((name) => ({ name, user: { token: `${name}${n}` } })),
      contexts: contexts.map((name) => ({ name, context: { cluster, user, namespace: `${name}${n}` } })),
    }));
    const folder = await writePackage(context, Object.fromEntries(documents.entries()));
    const env = {
      KUBECONFIG: ['missing', ...documents.keys(), 0].map((n) => join(folder, `${n}`)).join(':'),
    };
    const theirs = await startProcess('kubectl', 'config view --minify --raw -o json'.split(' '), { env })
      .done;
    const view = theirs.code === 0 ? theirs.json() : undefined;
    const expected = view && {
      server: view.clusters[0].cluster.server,
      namespace: view.contexts[0].context.namespace,
      token: view.users[0].user.token,
    };
    const ours = await loadConnection({}, env).catch(() => undefined);
    expect(ours && { server: ours.server, namespace: ours.namespace, token: ours.user.token }).toEqual(
      expected,
    );
    if (view) usable++;
  }
  expect(usable).toBeGreaterThan(8);
});
