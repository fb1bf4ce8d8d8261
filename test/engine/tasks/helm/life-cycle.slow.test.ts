// Our own chart goes through its whole life on real pods: in the CLI and in the controller's pod, with Helm 3 and 4.
import { beforeEach, expect, test } from 'vitest';
import { controllerManifests } from '../../../../engine/setup/manifests.ts';
import { ensureImage } from '../../../cluster/image.ts';
import { controllerImage } from '../../../cluster/images/controller.ts';
import { cliPath, ensureInitialized } from '../../../support/cli.ts';
import { eventually } from '../../../support/eventually.ts';
import { job, yaml } from '../../../support/manifests.ts';
import type { TestNamespace } from '../../../support/namespace.ts';
import { requireRealPods } from '../../../support/real-pods.ts';
import { account, adminBinding } from '../../controller/tenant.ts';
import { chartApp, chartOf, shopPackage, values } from './chart-app.ts';

beforeEach(requireRealPods);

const CONTROLLER = 'app.kubernetes.io/name=kplan';

async function controllerLeads(ns: TestNamespace) {
  await eventually(async () => {
    const [pod] = await ns.list('Pod', CONTROLLER);
    expect(await ns.logs(pod.metadata.name)).toContain('"leading"');
  });
}

async function runControllerPod(ns: TestNamespace, helm: 3 | 4) {
  const image = controllerImage(await cliPath(), helm);
  await Promise.all([ensureImage(image), ensureInitialized(ns.kubeconfig)]);
  const manifests = controllerManifests({
    image: image.name,
    home: ns.name,
    namespaces: [ns.name],
    accounts: [],
  });
  for (const each of manifests.filter(({ kind }) => kind === 'Deployment'))
    Object.assign(each.spec!, { replicas: 1 });
  await ns.apply([...manifests, account, adminBinding]);
  await controllerLeads(ns);
}

test.concurrent.for([
  ['the CLI', 3],
  ['the CLI', 4],
  ['the controller', 3],
  ['the controller', 4],
] as const)(
  'install, upgrade with a kill, rollback and uninstall in %s with Helm %i',
  { timeout: 600_000 },
  async ([executor, helm], context) => {
    const app = await chartApp(context, shopPackage(), helm);
    const { ns } = app;
    const inPod = executor === 'the controller';
    if (inPod) await runControllerPod(ns, helm);
    const message = async () =>
      (await ns.kubectl(['exec', 'shop-0', '--', 'sh', '-c', 'echo $MESSAGE'])).output;
    const password = async () => (await ns.get('Secret', 'shop-auth')).data.password;
    const whenUpgraded = () =>
      eventually(async () => expect((await app.instance()).status.owed ?? []).toEqual([]), {
        timeout: 300_000,
      });
    const timeOf = async (kind: string, name: string) =>
      (await ns.get(kind, name)).metadata.creationTimestamp;

    expect(await app.ok('install')).toContain('Shop shop is at revision 1.');
    const lease = await ns.get('Lease', (await app.runs())[0].status.executor);
    expect(`${lease?.spec.holderIdentity}`.startsWith('kplan-controller-')).toBe(inPod);
    expect(await app.lastJobs()).toEqual(['shop-pre-install Succeeded', 'shop-post-install Succeeded']);
    const preInstall = await ns.get('Job', 'shop-pre-install');
    expect(preInstall.status.completionTime <= (await timeOf('StatefulSet', 'shop'))).toBe(true);
    const ready = (await ns.get('Pod', 'shop-0')).status.conditions.find(({ type }) => type === 'Ready');
    expect(ready.lastTransitionTime <= (await timeOf('Job', 'shop-post-install'))).toBe(true);
    expect(await app.names('Service')).toContain('shop-cache');
    const firstPassword = await password();

    // The upgrade is held at its last hook, and its executor is killed there.
    const upgrade = app.start('update', ...values({ message: 'two', extra: true, hold: 'post-upgrade' }));
    await app.whenActive(/"name":"shop-post-upgrade"/);
    const hooks = () => Promise.all(['pre', 'post'].map((each) => app.uid('Job', `shop-${each}-upgrade`)));
    const before = await hooks();
    upgrade.kill('SIGKILL');
    await upgrade.done;
    if (inPod) {
      const [pod] = await ns.list('Pod', CONTROLLER);
      await ns.remove('Pod', pod.metadata.name, { gracePeriodSeconds: 0 });
    }
    await app.dropLeases();
    await ns.patch('Job', 'shop-post-upgrade', { spec: { suspend: false } });
    if (inPod) await whenUpgraded();
    else await app.ok('plan resume');
    expect(await app.lastJobs()).toEqual(['shop-pre-upgrade Succeeded', 'shop-post-upgrade Succeeded']);
    expect(await hooks()).toEqual(before);
    expect([await message(), await password()]).toEqual(['two\n', firstPassword]);
    expect((await ns.get('ConfigMap', 'shop-release')).data).toEqual({ revision: '2', isUpgrade: 'true' });

    await app.ok('rollback');
    expect(await app.lastJobs()).toEqual(['shop-pre-rollback Succeeded', 'shop-post-rollback Succeeded']);
    expect([await message(), await password()]).toEqual(['hello\n', firstPassword]);
    expect(await ns.get('ConfigMap', 'shop-extra')).toBeUndefined();

    const removal = await app.ok('uninstall');
    expect(removal).toContain('StatefulSet shop');
    // As in Helm, the delete hooks stay, because their policy does not remove them.
    expect((await ns.list('Job')).map(({ metadata, status }) => [metadata.name, status.succeeded])).toEqual([
      ['shop-post-delete', 1],
      ['shop-pre-delete', 1],
    ]);
    expect(await app.names('ConfigMap')).toEqual(['shop-kept']);
    expect(await app.names('PersistentVolumeClaim')).toEqual(['data-shop-0']);
    expect([...(await app.names('StatefulSet')), ...(await app.names('Secret'))]).toEqual([]);
  },
);

test.concurrent(
  'tests run as a plan, and a larger size grows the disks with no pod lost',
  async (context) => {
    const app = await chartApp(context, shopPackage());
    await app.ok('install', ...values({ hooks: [] }));
    const pod = await app.uid('Pod', 'shop-0');
    await app.ok('plan trigger --name test');
    expect(await app.lastJobs()).toEqual([expect.stringMatching(/^shop-test-\w+ Succeeded$/)]);
    expect(await app.names('Pod')).toEqual(['shop-0']);

    await app.ok('update', ...values({ hooks: [], size: '2Gi', fail: 'test' }));
    expect((await app.ns.get('pvc', 'data-shop-0')).status.capacity.storage).toBe('2Gi');
    expect(await app.exits(1, 'plan trigger --name test')).toContain('the test ran');
    const shrinking = await app.exits(1, 'update', ...values({ hooks: [], size: '500Mi' }));
    expect(shrinking).toContain('cannot shrink claims data from 2Gi to 500Mi');
    await app.ok('update', ...values({ hooks: [], size: '3Gi' }));
    // The disks cannot go back, and that does not stop a rollback.
    await app.ok('rollback');
    expect(await app.uid('Pod', 'shop-0')).toBe(pod);
  },
);

test.concurrent(
  'a failed hook shows its log, and only what has not succeeded runs again',
  async (context) => {
    const hook = (object, weight: number, policy?: string) => {
      const annotations = {
        'helm.sh/hook': 'pre-install',
        'helm.sh/hook-weight': `${weight}`,
        'helm.sh/hook-delete-policy': policy,
      };
      return { ...object, metadata: { ...object.metadata, annotations } };
    };
    const config = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { A: 'b' } };
    const envFrom = [
      { configMapRef: { name: 'settings' } },
      { configMapRef: { name: 'fixed', optional: true } },
    ];
    const objects = yaml(
      hook(job('a-second', 'echo "not fixed: $FIXED"; test -n "$FIXED"', {}, { envFrom }), 10, 'hook-failed'),
      hook(job('z-first', 'echo free text > /dev/termination-log'), 9, 'hook-succeeded'),
      hook(config, -1, 'hook-succeeded'),
      job('plain', 'true'),
      { ...config, metadata: { name: 'main' } },
    );
    const app = await chartApp(context, shopPackage({ files: chartOf({ 'templates/all.yaml': objects }) }));
    const { ns } = app;
    // This Job has succeeded, but it proves nothing about this install.
    const stale = await ns.apply(hook(job('z-first', 'true'), 9));
    await eventually(async () => expect((await ns.get('Job', 'z-first')).status.succeeded).toBe(1));

    expect(await app.exits(1, 'install')).toMatch(/pre-install hook Job a-second[^]*not fixed/);
    expect(await app.lastJobs()).toEqual(['z-first Succeeded', 'a-second Failed']);
    expect((await app.runs())[0].status.jobs[0].uid).not.toBe(stale.metadata.uid);
    await eventually(async () =>
      expect([...(await app.names('Job')), ...(await app.names('ConfigMap'))]).toEqual([]),
    );

    await ns.apply({ ...config, metadata: { name: 'fixed' }, data: { FIXED: 'yes' } });
    await app.ok('plan resume');
    expect(await app.lastJobs()).toEqual(['a-second Succeeded', 'plain Succeeded']);
    expect(await app.names('ConfigMap')).toEqual(['main']);

    await ns.remove('ConfigMap', 'main');
    await app.ok('update');
    expect([await app.names('ConfigMap'), await app.lastJobs()]).toEqual([['main'], []]);
  },
);
