import { expect, test } from 'vitest';
import { testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { claim, configMap, secret } from '../../support/manifests.ts';
import { definition, idle, keep, marked, mounting, operatorOf, widget } from './objects.ts';

const group = '{{instance.namespace}}.example.com';
const reading = { envFrom: [{ secretRef: { name: 'login' } }] };

test.concurrent(
  'uninstall keeps what kept objects need, and a later purge removes it in order',
  async (context) => {
    const app = await testApp(context, {
      apply: {
        kind: definition(group),
        app: [
          ...operatorOf(group),
          widget(group, 'kept', { ...keep, finalizers: ['example.com/clean-up'] }),
          marked(idle('web', mounting('data'), reading), keep),
          claim('data'),
          secret('login', { A: 'b' }),
          configMap('unneeded'),
        ],
      },
      plans: { deploy: ['kind', 'app'] },
    });
    const widgets = `widgets.${app.ns.name}.example.com`;
    await app.ok('install');
    const { stdout } = await app.ok('uninstall');
    expect(stdout).toMatch(/Deleted:\n(  .*\n)*  ConfigMap unneeded\n(  .*\n)*  OperatorVersion app-/);
    expect(stdout).toContain('Secret login, which Deployment web needs');
    expect(stdout).toContain('Deployment operator, which Widget kept needs');
    const login = await app.ns.get('Secret', 'login');
    expect([login.metadata.ownerReferences, await app.names('ConfigMap')]).toEqual([undefined, []]);

    await app.ns.apply(widget(`${app.ns.name}.example.com`, 'theirs'));
    expect((await app.exits(2, 'uninstall --purge')).stderr).toContain(`${widgets} is used by Widget theirs`);
    await app.ns.remove(widgets, 'theirs');

    const purge = app.start('uninstall --purge');
    await purge.waitFor(/Widget kept: .*example.com\/clean-up/);
    expect(await app.names('RoleBinding')).toEqual(['operator']);
    expect(await app.names('Deployment')).toContain('operator');
    await app.ns.patch(widgets, 'kept', { metadata: { finalizers: null } });
    const { code, output } = await purge.done;
    expect(code, output).toBe(0);
    expect(output).toContain(`  CustomResourceDefinition ${widgets}\n`);
    const left = await Promise.all(
      ['Deployment', 'Secret', 'PersistentVolumeClaim', 'Role'].map((kind) => app.names(kind)),
    );
    expect([left.flat(), await app.ns.get('CustomResourceDefinition', widgets)]).toEqual([[], undefined]);
  },
);

test.concurrent(
  '--purge stops for a claim that others use, and for a Namespace that holds their objects',
  async (context) => {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: '{{instance.namespace}}' } };
    const app = await testApp(context, {
      apply: { app: [namespace, claim('data'), idle('own', mounting('data')), configMap('config')] },
      plans: { deploy: ['app'] },
    });
    await app.ok('install --adopt');
    await app.ns.apply([idle('theirs', mounting('data')), configMap('notes')]);
    const { stderr } = await app.exits(2, 'uninstall --purge');
    expect(stderr).toContain('PersistentVolumeClaim data is used by Deployment theirs\n');
    expect(stderr).toMatch(
      /Namespace \S+ is used by (?=.*ConfigMap notes)(?=.*Deployment theirs)[^,]*,[^,]*\n/,
    );
    expect([(await app.instance()).metadata.deletionTimestamp, await app.names('ConfigMap')]).toEqual([
      undefined,
      ['config'],
    ]);

    expect((await app.ok('uninstall --purge --force')).stdout).toMatch(
      /Not purged:\n(  .*\n)*  PersistentVolumeClaim data/,
    );
    expect((await app.ns.get('Namespace', app.ns.name)).status.phase).toBe('Active');
    expect((await app.ns.get('PersistentVolumeClaim', 'data')).metadata.deletionTimestamp).toBeUndefined();

    await app.ns.kubectl(['delete', 'deployment/theirs', 'configmap/notes', '--cascade=foreground']);
    await app.ok('uninstall --purge');
    expect((await app.ns.get('Namespace', app.ns.name))?.status.phase).not.toBe('Active');
  },
);

test.concurrent(
  '--purge leaves the claims that another operator kept under the same name',
  async (context) => {
    const app = await testApp(context, { apply: { app: claim('new') }, plans: { deploy: ['app'] } });
    await app.ns.apply(
      claim('old', { labels: { 'kplan.dev/instance': 'app-instance', 'kplan.dev/operator': 'db' } }),
    );
    await app.ok('install');
    expect((await app.ok('uninstall --purge')).stdout).toContain('Not purged:\n  PersistentVolumeClaim old');
    expect(await app.names('PersistentVolumeClaim')).toEqual(['old']);

    await app.ok('install');
    await app.ok('uninstall');
    expect((await app.exits(2, 'uninstall --purge')).stderr).toContain(
      'PersistentVolumeClaim old was kept by operator db',
    );
    expect(await app.names('PersistentVolumeClaim')).toEqual(['new', 'old']);
    await app.ok('uninstall --purge --operator app');
    await app.exits(2, 'uninstall --purge --operator app');
    expect(await app.names('PersistentVolumeClaim')).toEqual(['old']);
  },
);

test.concurrent(
  'with no controller, kubectl delete spares what is kept, also by hand, and what that needs',
  async (context) => {
    const app = await testApp(context, {
      apply: {
        app: [
          marked(idle('web', {}, reading), keep),
          secret('login', { A: 'b' }),
          configMap('by-hand'),
          configMap('unneeded'),
        ],
      },
      plans: { deploy: ['app'] },
    });
    await app.ok('install');
    await app.ok('diff');
    await app.ns.patch('ConfigMap', 'by-hand', { metadata: keep });
    expect((await app.ns.kubectl(['delete', 'instance', 'app-instance', '--cascade=foreground'])).code).toBe(
      0,
    );
    await eventually(async () => {
      expect([await app.names('ConfigMap'), await app.names('Secret'), await app.runs()]).toEqual([
        ['by-hand'],
        ['login'],
        [],
      ]);
      expect((await app.ns.get('Secret', 'login')).metadata.ownerReferences).toMatchObject([
        { kind: 'Namespace' },
      ]);
    });
    await app.ok('uninstall --purge');
    expect(await app.names('ConfigMap')).toEqual([]);
  },
);

test.concurrent(
  '--cascade=orphan holds though the garbage collector was done before any executor looked',
  async (context) => {
    const app = await testApp(context, {
      apply: { app: configMap('config'), farewell: configMap('farewell', {}, keep) },
      plans: { deploy: ['app'], cleanup: ['farewell'] },
    });
    await app.ok('install');
    await app.ns.kubectl(['delete', 'instance', 'app-instance', '--cascade=orphan', '--wait=false']);
    await eventually(async () =>
      expect((await app.instance()).metadata.finalizers).toEqual(['kplan.dev/uninstall']),
    );
    expect((await app.ok('uninstall')).output).toContain('--cascade=orphan');
    expect([await app.instance(), await app.names('ConfigMap')]).toEqual([undefined, ['config']]);
  },
);

test.concurrent(
  'an operator outlasts the objects that it derived, also when the uninstall is killed and run again',
  async (context) => {
    const app = await testApp(context, {
      apply: { kind: definition(group), app: [...operatorOf(group), widget(group, 'top')] },
      plans: { deploy: ['kind', 'app'] },
    });
    const widgets = `widgets.${app.ns.name}.example.com`;
    context.onTestFinished(() => app.ns.remove('CustomResourceDefinition', widgets));
    await app.ok('install');
    const { apiVersion, kind, metadata } = await app.ns.get(widgets, 'top');
    await app.ns.apply(
      widget(`${app.ns.name}.example.com`, 'derived', {
        finalizers: ['example.com/clean-up', 'example.com/again'],
        ownerReferences: [{ apiVersion, kind, name: 'top', uid: metadata.uid }],
      }),
    );
    const first = app.start('uninstall');
    await first.waitFor(/Widget derived: .*example.com\/clean-up/);
    first.kill('SIGKILL');
    await first.done;
    await app.dropLeases();

    // The message that the first command stored would be shown again, so its finalizer goes now.
    await app.ns.patch(widgets, 'derived', { metadata: { finalizers: ['example.com/again'] } });
    const second = app.start('uninstall');
    await second.waitFor(/Widget derived: .*finalizer example.com\/again/);
    expect(await app.names('Deployment')).toEqual(['operator']);
    await app.ns.patch(widgets, 'derived', { metadata: { finalizers: null } });
    expect((await second.done).code).toBe(0);
    expect(await app.names('Deployment')).toEqual([]);
  },
);
