import { expect, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { requireRealPods } from '../../support/real-pods.ts';
import { shopRelease } from './release.ts';

const FIELDS = `
apiVersion: v1
kind: ConfigMap
metadata: {name: fields, labels: {dropped: soon}}
data: {kept: 'yes', dropped: soon, build: '{{ .Values.build }}'}
`;
const NO_PODS = ['--set', 'replicas=0'];

test.concurrent.for([
  { major: 3, hold: 'pre-upgrade', message: 'one', owed: [] },
  { major: 4, hold: 'post-upgrade', message: 'two', owed: ['shop-post-upgrade'] },
] as const)(
  'a release that Helm $major left at its $hold hook is taken over as it runs',
  async ({ major, hold, message, owed }, context) => {
    await requireRealPods(context);
    const { ns, chart, helm, startHelm, startKplan, values, data } = await shopRelease(context, major);
    const flags = [...NO_PODS, '--set', `hooks={${hold}},hold=${hold}`];
    await helm('install', 'shop', chart, ...flags, '--set', 'message=one');
    const upgrade = startHelm('upgrade', 'shop', chart, ...flags, '--set', 'message=two', '--timeout=15m');
    const stuck = await eventually(async () => (await ns.get('Job', `shop-${hold}`)).metadata.uid);
    upgrade.kill('SIGKILL');
    await upgrade.done;
    await ns.remove('Job', `shop-${hold}`);

    const adoption = startKplan(['install', chart, '--adopt']);
    for (const name of owed) {
      await eventually(async () => expect((await ns.get('Job', name)).metadata.uid).not.toBe(stuck));
      await ns.patch('Job', name, { spec: { suspend: false } });
    }
    const { code, output } = await adoption.done;
    expect(code, output).toBe(0);
    expect(output).toContain("revision 2 of Helm's release shop is pending-upgrade");
    const [run] = await ns.list('PlanRun');
    expect((run.status.jobs ?? []).map(({ name }) => name)).toEqual(owed);
    expect([await values(), await data('shop-config')]).toMatchObject([{ message }, { message }]);
  },
);

test.concurrent.for([3, 4] as const)(
  'a take-over from Helm %i survives kills, and later charts remove what Helm wrote',
  async (major, context) => {
    const { ns, chart, version, helm, startKplan, ok, data } = await shopRelease(context, major, {
      'templates/fields.yaml': FIELDS,
    });
    const flags = [...NO_PODS, '--set', 'hooks=null,extra=true,build=20240101'];
    for (const verb of ['install', 'upgrade']) await helm(verb, 'shop', chart, ...flags);
    const template = async () => (await ns.get('StatefulSet', 'shop')).spec.template;
    const before = await template();

    // Each command is killed at a later write of the take-over, which the server never gets.
    const points = [
      /kplan-chart-/,
      /shop-kplan-releases/,
      /statefulsets\/shop$/,
      /release\.v1\.shop\.v2$/,
      /services\/shop-cache\?.*force/,
    ];
    for (const [index, point] of points.entries()) {
      const proxy = await faultProxy(context);
      const command = startKplan(index === 0 ? ['install', chart, '--adopt'] : ['plan', 'resume'], {
        KUBECONFIG: proxy.kubeconfig,
      });
      proxy.intercept(({ method, path, query, body }) => {
        const names = [
          path,
          `${path}?${query}`,
          method === 'POST' && path.endsWith('/secrets') ? JSON.parse(body).metadata.name : '',
        ];
        if (method === 'GET' || !names.some((each) => point.test(each))) return undefined;
        command.kill('SIGKILL');
        return 'stall';
      });
      const { signal, output } = await command.done;
      expect(signal, `${point}: ${output}`).toBe('SIGKILL');
      for (const { metadata } of await ns.list('Lease')) await ns.remove('Lease', metadata.name);
    }
    await ok('plan', 'resume');
    expect(await ns.list('Secret', 'owner=helm')).toEqual([]);
    expect(await template()).toEqual(before);

    const next = await version('2.0.0', {
      'templates/fields.yaml': FIELDS.replaceAll(/(, labels: \{|, )dropped: soon(\}(?=\}))?/g, ''),
    });
    await ok('upgrade', next, '--set', 'extra=false');
    const { metadata, data: fields } = await ns.get('ConfigMap', 'fields');
    expect([fields, metadata.labels.dropped]).toEqual([{ kept: 'yes', build: '20240101' }, undefined]);
    expect(await ns.get('ConfigMap', 'shop-extra')).toBeUndefined();
    expect(await data('shop-release')).toEqual({ revision: '3', isUpgrade: 'true' });
    expect(await template()).toEqual(before);

    // A new configuration restarts the pods, and they get kplan's marks with that.
    await ok('update', '--set', 'message=new');
    expect((await template()).metadata).toMatchObject({
      labels: { 'kplan.dev/instance': 'shop' },
      annotations: { 'kplan.dev/config-hash': expect.any(String) },
    });
    await ok('uninstall');
    await eventually(async () => expect(await ns.list('Secret', 'kplan.dev/helm-record')).toEqual([]));
  },
);

test.concurrent('taking over with another chart is an upgrade, which its dry run shows', async (context) => {
  const { ns, chart, version, helm, ok, exits, data } = await shopRelease(context, 4);
  await helm('install', 'shop', chart, ...NO_PODS, '--set', 'hooks=null,extra=true');
  const other = await version('1.0.0', { 'Chart.yaml': 'name: other\nversion: 1.0.0' });
  expect((await exits(2, 'install', other, '--adopt')).stderr).toContain('is of the chart shop');

  const unnamed = await ns.kplan(['install', chart, '--adopt']);
  expect([unnamed.code, unnamed.stderr]).toEqual([2, expect.stringMatching(/only shop\. .* --instance/)]);

  // Only the subchart differs, and Helm's record does not hold it.
  const edited = await version('1.0.0', {
    'charts/cache/templates/more.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: more}',
  });
  const changes = async (...flags: string[]) => {
    const { objects } = (
      await exits(0, 'install', edited, '--adopt', '--dry-run', '-o', 'json', ...flags)
    ).json();
    return objects.filter(({ action }) => action !== 'change').map(({ action, name }) => `${action} ${name}`);
  };
  expect(await changes()).toEqual(['create more']);
  expect(await changes('--set', 'extra=false')).toEqual(['create more', 'prune shop-extra']);
  await ok('install', edited, '--adopt', '--set', 'extra=false,message=new,replicas=1');
  expect(await ns.list('PersistentVolumeClaim', 'kplan.dev/instance=shop')).toHaveLength(1);
  expect(await ns.get('ConfigMap', 'shop-extra')).toBeUndefined();
  expect(await data('shop-release')).toEqual({ revision: '2', isUpgrade: 'true' });
  expect((await ns.get('StatefulSet', 'shop')).spec.template.metadata.annotations).toHaveProperty([
    'kplan.dev/config-hash',
  ]);
});
