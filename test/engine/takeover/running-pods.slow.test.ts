import { appendFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requireRealPods } from '../../support/real-pods.ts';
import { scratchFolder } from '../../support/run-folder.ts';
import { shopRelease } from './release.ts';

const GROW = `  grow:
    steps:
      - {name: disks, kind: ExpandVolumes, spec: {statefulSet: shop, claim: data, size: 2Gi}}
`;

test.concurrent.for([3, 4] as const)(
  'a release of Helm %i is taken over, grows and goes back, with no pod lost',
  async (major, context) => {
    await requireRealPods(context);
    const { ns, chart, helm, startHelm, ok, exits, values, data, uids } = await shopRelease(context, major);
    await helm(
      'install',
      'shop',
      chart,
      '--wait',
      '--timeout=15m',
      '--set',
      'message=from-helm,hooks={post-install}',
    );
    // Helm's record does not know of this password.
    await ns.patch('Secret', 'shop-auth', { stringData: { password: 'changed-by-hand' } });
    const state = async () => ({
      pods: await uids('Pod'),
      jobs: await uids('Job'),
      template: (await ns.get('StatefulSet', 'shop')).spec.template,
      password: (await ns.get('Secret', 'shop-auth')).data,
    });
    const before = await state();

    expect((await exits(2, 'install', chart)).stderr).toMatch(/Helm has a release shop .* --adopt/);
    const { objects } = (await exits(0, 'install', chart, '--adopt', '--dry-run', '-o', 'json')).json();
    expect(objects.filter(({ action, refused }) => action !== 'change' || refused)).toEqual([]);
    expect(objects.find(({ kind }) => kind === 'StatefulSet').after.spec.template).toEqual(before.template);
    expect(await ns.list('Instance')).toEqual([]);

    await ok('install', chart, '--adopt');
    expect(await values()).toEqual({ message: 'from-helm', hooks: ['post-install'] });
    expect(await data('shop-release')).toEqual({ revision: '1', isUpgrade: 'false' });
    for (const args of [
      ['uninstall', 'shop'],
      ['rollback', 'shop', '1'],
      ['upgrade', 'shop', chart],
      ['upgrade', '--install', 'shop', chart],
    ])
      expect((await startHelm(...args).done).code, args.join(' ')).toBe(1);
    await ok('diff');
    expect(await state()).toEqual(before);

    const pkg = join(await scratchFolder(), 'shop');
    await ok('package', 'import-helm', chart, '--out', pkg);
    await appendFile(join(pkg, 'operator.yaml'), GROW);
    await ok('upgrade', pkg);
    await ok('plan', 'trigger', '--name', 'grow');
    expect((await ns.get('PersistentVolumeClaim', 'data-shop-0')).status.capacity.storage).toBe('2Gi');
    await ok('update', '--set', 'size=2Gi');
    expect(await data('shop-release')).toEqual({ revision: '2', isUpgrade: 'true' });
    expect(await state()).toEqual(before);

    // These are the commands of docs/helm.md.
    const file = join(pkg, 'given.yaml');
    await writeFile(file, (await exits(0, 'get', 'values')).stdout);
    const kubectl = async (...args: string[]) => {
      const { code, output } = await ns.kubectl(args);
      expect(code, output).toBe(0);
    };
    await kubectl('delete', 'instance', 'shop', '--cascade=orphan', '--wait=false');
    await ok('uninstall');
    await kubectl('delete', 'secret', '-l', 'kplan.dev/helm-record=shop');
    const own = Object.keys(await uids('Secret')).filter((name) => name.startsWith('shop-kplan-'));
    await kubectl('delete', 'secret', ...own);
    const flags = major === 4 ? ['--server-side=false'] : [];
    await helm('install', 'shop', chart, '-f', file, '--take-ownership', '--no-hooks', ...flags);
    await writeFile(file, await helm('get', 'manifest', 'shop'));
    await kubectl('label', '-f', file, 'kplan.dev/instance-');
    await kubectl('label', 'pvc', '-l', 'kplan.dev/instance=shop', 'kplan.dev/instance-');
    for (const kind of ['StatefulSet', 'Secret', 'ConfigMap', 'PersistentVolumeClaim'])
      expect(await ns.list(kind, 'kplan.dev/instance')).toEqual([]);
    expect(await state()).toEqual(before);
    await helm('upgrade', 'shop', chart, '--reuse-values', '--set', 'message=back');
    expect(await data('shop-config')).toEqual({ message: 'back' });
  },
);
