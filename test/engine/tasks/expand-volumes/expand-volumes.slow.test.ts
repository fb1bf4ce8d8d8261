import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { faultProxy } from '../../../support/fault-proxy.ts';
import { requireKubernetes } from '../../../support/kubernetes-version.ts';
import {
  claimOf,
  crash,
  expectExit,
  INSTANCE,
  installServers,
  note,
  planOf,
  RESUME,
  task,
  update,
} from '../servers.ts';

function installWithDisks(context, { replicas = 1, className = 'local', set = {}, more = [] } = {}) {
  return installServers(context, {
    replicas,
    parameters: [{ name: 'SIZE', type: 'quantity', default: '1Gi' }],
    set: { volumeClaimTemplates: [claimOf('data', '{{params.SIZE}}', className)], ...set },
    tasks: [
      task('grow', 'ExpandVolumes', { statefulSet: 'db', claim: 'data', size: '{{params.SIZE}}' }),
      task('roll', 'Roll', { statefulSet: 'db', after: note('after') }),
    ],
    plans: { deploy: planOf(['grow', 'app', 'scale', ...more]) },
  });
}

const sizeOf = (set) => set.spec.volumeClaimTemplates[0].spec.resources.requests.storage;
const claims = async (ns) =>
  (await ns.list('PersistentVolumeClaim', 'app=db')).map(({ metadata, status }) => [
    metadata.uid,
    status.capacity.storage,
  ]);

/** Runs an update, and kills it when it is about to make the deleted StatefulSet again. */
async function killBetweenDeleteAndCreate(context, ns) {
  const proxy = await faultProxy(context);
  let deleted = false;
  const reached = new Promise<void>((resolve) => {
    proxy.intercept(({ method, path }) => {
      if (!path.endsWith('/statefulsets/db')) return undefined;
      deleted ||= method === 'DELETE';
      if (!deleted || method !== 'PATCH') return undefined;
      resolve();
      return 'stall';
    });
  });
  const cli = ns.start(update('SIZE=2Gi'), { env: { KUBECONFIG: proxy.kubeconfig } });
  await Promise.race([reached, cli.done]);
  await crash(ns, cli);
  expect(await ns.get('StatefulSet', 'db'), cli.output()).toBeUndefined();
}

test.concurrent(
  'a kill between deleting the StatefulSet and making it again loses no pod, claim or field',
  async (context) => {
    const policy = { whenDeleted: 'Delete', whenScaled: 'Retain' };
    const ns = await installWithDisks(context, {
      replicas: 3,
      set: { persistentVolumeClaimRetentionPolicy: policy },
    });
    await expectExit(ns.kplan(update('REPLICAS=2')), 0);
    const foreign = { 'example.com/restarted-at': 'noon' };
    await ns.patch('StatefulSet', 'db', { spec: { template: { metadata: { annotations: foreign } } } });
    await eventually(async () =>
      expect((await ns.get('StatefulSet', 'db')).status.updatedReplicas).toBeFalsy(),
    );
    await Promise.all(['db-0', 'db-1'].map((name) => ns.remove('Pod', name)));
    await eventually(async () =>
      expect((await ns.get('StatefulSet', 'db')).status).toMatchObject({
        updatedReplicas: 2,
        readyReplicas: 2,
      }),
    );
    const [pods, disks, old] = await Promise.all([ns.uids(), claims(ns), ns.get('StatefulSet', 'db')]);

    await killBetweenDeleteAndCreate(context, ns);
    await expectExit(ns.kplan(RESUME), 0);

    const set = await ns.get('StatefulSet', 'db');
    expect(sizeOf(set)).toBe('2Gi');
    expect({ ...set.spec, volumeClaimTemplates: [] }).toEqual({ ...old.spec, volumeClaimTemplates: [] });
    expect(set.metadata.ownerReferences).toEqual(old.metadata.ownerReferences);
    expect(await ns.uids()).toEqual(pods);
    expect(disks).toHaveLength(3);
    await eventually(async () => expect(await claims(ns)).toEqual(disks.map(([uid]) => [uid, '2Gi'])));
  },
);

test.concurrent('cancelling in the gap makes the StatefulSet again', async (context) => {
  const ns = await installWithDisks(context);
  const pods = await ns.uids();
  await killBetweenDeleteAndCreate(context, ns);
  await ns.kplan(['plan', 'cancel', ...INSTANCE]);
  await eventually(async () => expect(sizeOf(await ns.get('StatefulSet', 'db'))).toBe('2Gi'), {
    timeout: 30_000,
  });
  expect(await ns.uids()).toEqual(pods);
});

test.concurrent(
  'shrinking and a class that cannot grow are refused with nothing changed; the same size does nothing',
  async (context) => {
    const ns = await installWithDisks(context, { className: 'fixed' });
    const { uid } = (await ns.get('StatefulSet', 'db')).metadata;
    expect(await expectExit(ns.kplan(update('SIZE=512Mi')), 1)).toContain(
      'cannot shrink claims data from 1Gi to 512Mi',
    );
    expect(await expectExit(ns.kplan(update('SIZE=2Gi')), 1)).toContain(
      'PersistentVolumeClaim data-db-0 cannot grow to 2Gi: its storage class fixed does not allow expansion',
    );
    await expectExit(ns.kplan(update('SIZE=1024Mi')), 0);
    expect((await ns.get('StatefulSet', 'db')).metadata.uid).toBe(uid);
    expect((await ns.get('PersistentVolumeClaim', 'data-db-0')).spec.resources.requests.storage).toBe('1Gi');
  },
);

test.concurrent(
  'a file system that grows only at a restart is waited for, then left with a warning',
  async (context) => {
    const ns = await installWithDisks(context);
    // Without this annotation the test cluster's provisioner leaves the claim to us.
    await ns.patch('PersistentVolumeClaim', 'data-db-0', {
      metadata: { annotations: { 'volume.kubernetes.io/storage-provisioner': null } },
    });
    const pendingSince = (time: number) => {
      const conditions = [
        { type: 'FileSystemResizePending', status: 'True', lastTransitionTime: new Date(time).toISOString() },
      ];
      return ns.patch(
        'PersistentVolumeClaim',
        'data-db-0',
        { status: { conditions } },
        { subresource: 'status' },
      );
    };
    const cli = ns.start(update('SIZE=2Gi'));
    await cli.waitFor(/data-db-0: growing to 2Gi/);
    await pendingSince(Date.now());
    await cli.waitFor(/its node has yet to grow the file system/);
    await pendingSince(Date.now() - 600_000);
    expect(await expectExit(cli.done, 0)).toContain('grows to 2Gi only when Pod db-0 restarts');
    expect(sizeOf(await ns.get('StatefulSet', 'db'))).toBe('2Gi');
  },
);

test.concurrent(
  'an account that may only edit its namespace can change size, image and disk in one update',
  async (context) => {
    const ns = await installWithDisks(context, { className: 'late', more: ['roll'] });
    await ns.apply({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata: { name: 'tenant' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'edit' },
      subjects: [{ kind: 'ServiceAccount', name: 'tenant' }],
    });
    const env = { KUBECONFIG: await ns.kubeconfigFor('tenant') };
    await expectExit(ns.kplan(update('SIZE=2Gi', 'REPLICAS=2', 'VERSION=two'), { env }), 0);
    expect((await claims(ns)).map(([, size]) => size)).toEqual(['2Gi', '2Gi']);
    expect(await ns.log()).toEqual(['start db-0', 'start db-1', 'start db-0', 'after db-0']);
  },
);

test.concurrent('a size that was too large can be taken back', async (context) => {
  await requireKubernetes(context, '1.32', 'lowering a failed volume request');
  const ns = await installWithDisks(context);
  const name = 'data-db-0';
  const setStatus = (status: object) =>
    ns.patch('PersistentVolumeClaim', name, { status }, { subresource: 'status' });
  const asked = async () => (await ns.get('PersistentVolumeClaim', name)).spec.resources.requests.storage;
  await ns.patch('PersistentVolumeClaim', name, {
    metadata: { annotations: { 'volume.kubernetes.io/storage-provisioner': null } },
  });
  const tooLarge = ns.start(update('SIZE=9Ti'));
  await tooLarge.waitFor(/growing to 9Ti/);
  await setStatus({
    allocatedResources: { storage: '9Ti' },
    allocatedResourceStatuses: { storage: 'ControllerResizeInfeasible' },
  });
  expect(await expectExit(tooLarge.done, 1)).toContain('data-db-0 cannot grow to 9Ti');
  expect(await expectExit(ns.kplan(update('SIZE=1Gi')), 0)).toContain('data-db-0 still asks for 9Ti');

  const smaller = ns.start(update('SIZE=2Gi'));
  await smaller.waitFor(/growing to 2Gi/);
  expect(await asked()).toBe('2Gi');
  await setStatus({
    capacity: { storage: '2Gi' },
    allocatedResources: null,
    allocatedResourceStatuses: null,
  });
  await expectExit(smaller.done, 0);
  expect(sizeOf(await ns.get('StatefulSet', 'db'))).toBe('2Gi');
});
