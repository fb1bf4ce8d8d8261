import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { privateHelm } from '../engine/sources/charts/charts.ts';
import { configMap } from '../support/manifests.ts';
import { testNamespace } from '../support/namespace.ts';
import { privateCluster } from '../support/private-cluster.ts';
import { restore } from './restore.ts';

const fixtures = join(import.meta.dirname, 'fixtures');
const releases = await readdir(fixtures);
const INSTANCE = ['--instance', 'app-instance'];

describe.concurrent.for(releases)('what release %s wrote', (release) => {
  const folder = join(fixtures, release);

  test('still opens, and its unfinished run goes on from where it was', async (context) => {
    const ns = await testNamespace(context);
    const ok = async (...args: string[]) => {
      const result = await ns.kplan([...args, ...INSTANCE]);
      expect(result.code, result.output).toBe(0);
      return result;
    };
    await ns.kplan(['get', 'instances']);
    await restore(ns, join(folder, 'objects.json'));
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

const withShop = releases.filter((release) => existsSync(join(fixtures, release, 'shop')));

test.concurrent.for(withShop)(
  'the state, certificates, chart and called plan that release %s wrote still hold',
  async (release, context) => {
    const folder = join(fixtures, release, 'shop');
    const file = join(folder, 'objects.json');
    const recorded = JSON.parse(await readFile(file, 'utf8'));
    const [{ kubeconfig }, { env }] = await Promise.all([privateCluster(context), privateHelm(4)]);
    // The certificates and the chart's rendering name their namespace.
    const ns = await testNamespace(context, { kubeconfig, name: recorded[0].metadata.namespace });
    const run = (...args: string[]) =>
      ns.kplan([...args, ...INSTANCE], { env: { ...env, KUBECONFIG: kubeconfig } });
    const ok = async (...args: string[]) => {
      const result = await run(...args);
      expect(result.code, result.output).toBe(0);
      return result.output;
    };
    const stored = (name: string) => recorded.find(({ metadata }) => metadata.name === name);
    await ns.kplan(['get', 'instances']);
    await restore(ns, file);

    // The run was waiting inside a called plan, after a step that has an undo.
    await run('plan', 'cancel');
    expect((await ns.get('ConfigMap', 'undone')).data).toEqual({ leader: 'shop-1' });
    expect(await ok('schedule', 'list')).toContain('0 3 * * *');
    expect(await ok('get', 'triggers')).toContain('gone');
    expect(await ok('get', 'values')).toContain('greeting: hello');

    for (const form of ['package', 'package.tgz'])
      expect(await ok('upgrade', join(folder, form))).toContain('no plan had to run');
    await ok('plan', 'trigger', '--name', 'deploy');
    for (const name of ['tls', 'random'])
      expect((await ns.get('Secret', name)).data, name).toEqual(stored(name).data);
    expect((await ns.get('Deployment', 'web')).spec.template).toEqual(stored('web').spec.template);

    await ok('update', '--set', 'greeting=again');
    expect((await ns.get('ConfigMap', 'release')).data).toEqual({ greeting: 'again', revision: '2' });
    expect((await ns.get('Secret', 'random')).data).toEqual(stored('random').data);
    await ok('uninstall');
    expect(await ns.list('ConfigMap', 'kplan.dev/instance')).toEqual([]);
  },
);
