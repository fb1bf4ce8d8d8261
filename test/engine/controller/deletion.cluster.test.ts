import { expect, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { clusterRole, configMap, secret } from '../../support/manifests.ts';
import { idle, keep } from '../removal/objects.ts';
import { COMPLETE, instance, planRun, served } from './tenant.ts';

const names = async (ns, kind: string) =>
  (await ns.list(kind, 'kplan.dev/instance')).map(({ metadata }) => metadata.name);

test.concurrent(
  'a keep that is added by hand holds, with what the object needs, until it is taken off',
  async (context) => {
    const web = idle('web', {}, { envFrom: [{ secretRef: { name: 'login' } }] });
    const app = await served(context, {
      apply: { app: [web, secret('login', { A: 'b' }), configMap('config')] },
      plans: { deploy: ['app'] },
    });
    const { ns } = app;
    const whenOwners = (kind: string, name: string, count: number) =>
      eventually(async () => expect((await ns.get(kind, name)).metadata.ownerReferences).toHaveLength(count));
    await ns.apply(instance());
    await app.whenReady();
    await ns.patch('Deployment', 'web', { metadata: keep });
    await ns.patch('ConfigMap', 'config', { metadata: keep });
    await whenOwners('ConfigMap', 'config', 2);
    await ns.patch('ConfigMap', 'config', { metadata: { annotations: null } });
    await whenOwners('ConfigMap', 'config', 1);

    // The run needs the Instance's copy of the package, and must not undo the protection.
    await ns.remove('OperatorVersion', 'app-1');
    await ns.apply(planRun('again', 'deploy'));
    await app.whenRun('again', COMPLETE);
    await app.whenReady();
    expect((await app.condition('Drifted'))?.status).not.toBe('True');

    await ns.remove('Instance', 'app');
    await whenOwners('Secret', 'login', 1);
    await eventually(async () =>
      expect(await Promise.all(['Deployment', 'Secret', 'ConfigMap'].map((kind) => names(ns, kind)))).toEqual(
        [['web'], ['login'], []],
      ),
    );
  },
);

test.concurrent(
  'a deletion passes an object that was refused, and waits for one that was made',
  async (context) => {
    const app = await served(context, {
      apply: { role: clusterRole('{{instance.namespace}}-{{instance.name}}') },
      plans: { deploy: ['role'] },
    });
    const { ns } = app;
    await ns.apply(instance({}, { name: 'refused' }));
    await app.whenRun('deploy', /cannot \w+ resource \\"clusterroles/);
    await ns.remove('Instance', 'refused');
    await eventually(async () => expect(await ns.get('Instance', 'refused')).toBeUndefined());
    await app.controller.process.waitFor(/no record that ClusterRole \S+-refused was ever made/);

    const apiGroup = 'rbac.authorization.k8s.io';
    const binding = {
      apiVersion: `${apiGroup}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name: ns.name },
      roleRef: { apiGroup, kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'ServiceAccount', name: 'kplan', namespace: ns.name }],
    };
    context.onTestFinished(() => ns.remove('ClusterRoleBinding', ns.name));
    await ns.apply([binding, instance()]);
    await app.whenReady();
    await ns.remove('ClusterRoleBinding', ns.name);
    const asAccount = `--as=system:serviceaccount:${ns.name}:kplan`;
    await eventually(async () => expect((await ns.kubectl(['get', 'clusterroles', asAccount])).code).toBe(1));
    await ns.remove('Instance', 'app');
    await app.controller.process.waitFor(/"instance":"app".*cannot list clusterroles/);
    // Drifted may have the same message already, and that must not keep it out of Ready.
    await app.whenCondition('Ready', {
      reason: 'Deleting',
      message: expect.stringContaining('cannot list clusterroles'),
    });
    await app.whenCondition('Reconciling', { reason: 'RemovalWaiting' });
    await ns.apply(binding);
    await eventually(async () => expect(await ns.get('Instance', 'app')).toBeUndefined());
    expect(await ns.get('ClusterRole', `${ns.name}-app`)).toBeUndefined();
  },
);

test.concurrent(
  'a feature that the account was refused can be switched off, and others too',
  async (context) => {
    const app = await served(context, {
      apply: { config: configMap('config'), role: clusterRole('{{instance.namespace}}-off') },
      tasks: {
        config: ['Apply', { resources: ['config.yaml'], when: 'params.ON' }],
        role: ['Apply', { resources: ['role.yaml'], when: 'params.ON' }],
      },
      parameters: [{ name: 'ON', type: 'boolean', default: true }],
      plans: { deploy: ['config', 'role'] },
    });
    await app.ns.apply(instance());
    await app.whenRun('deploy', /cannot \w+ resource \\"clusterroles/);
    await app.ns.apply([
      instance({ parameters: { ON: false } }),
      instance({ parameters: { ON: false } }, { name: 'never-on' }),
    ]);
    await Promise.all([app.whenReady(), app.whenReady('never-on')]);
    expect(await names(app.ns, 'ConfigMap')).toEqual([]);
  },
);

test.concurrent('--cascade=orphan holds for an Instance whose history was deleted', async (context) => {
  const app = await served(context, {
    apply: { app: configMap('config'), farewell: configMap('farewell', {}, keep) },
    plans: { deploy: ['app'], cleanup: ['farewell'] },
  });
  const { ns } = app;
  await ns.apply(instance());
  await app.whenReady();
  await eventually(async () => expect(await names(ns, 'Lease')).toHaveLength(1));
  await ns.kubectl(['delete', 'planruns', '--all']);
  await ns.kubectl(['delete', 'instance', 'app', '--cascade=orphan']);
  expect([await ns.get('Instance', 'app'), await names(ns, 'ConfigMap')]).toEqual([undefined, ['config']]);
});
