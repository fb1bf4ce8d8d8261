import { describe, expect, test } from 'vitest';
import { appFiles, type AppSpec, testApp } from '../../../support/app.ts';
import { configMap, secret } from '../../../support/manifests.ts';

const child = appFiles({
  operator: { name: 'store' },
  parameters: [
    { name: 'SIZE', type: 'integer' },
    { name: 'TOKEN', secret: true },
  ],
  apply: {
    config: [
      configMap('{{instance.name}}', { size: '{{params.SIZE}}' }),
      secret('{{instance.name}}', { token: '{{params.TOKEN}}' }),
    ],
  },
  gates: ['gate'],
  tasks: {
    small: ['Assert', { that: 'params.SIZE < 10', message: 'the store is too large' }],
    bye: ['Delete', { resources: ['config.yaml'] }],
  },
  plans: { deploy: ['small', 'gate', 'config'], cleanup: ['bye'] },
});

const parent: AppSpec = {
  parameters: [
    { name: 'SIZE', type: 'integer', default: 1 },
    { name: 'TOKEN', secret: true, generate: { length: 20 } },
  ],
  apply: { config: secret('{{instance.name}}', { token: '{{params.TOKEN}}' }) },
  tasks: {
    store: [
      'Operator',
      { package: './store', parameters: { SIZE: '{{params.SIZE}}', TOKEN: '{{params.TOKEN}}' } },
    ],
  },
  plans: { deploy: ['store', 'config'] },
  files: Object.fromEntries(Object.entries(child).map(([name, content]) => [`store/${name}`, content])),
};

describe.concurrent('a child Instance', () => {
  test('gets a map that was emptied as it is, and its default for a value that was reset', async (context) => {
    const shows = appFiles({
      operator: { name: 'store' },
      parameters: [{ name: 'MAP', type: 'map', default: { from: 'child' } }],
      apply: { config: configMap('shown', { map: '{{json params.MAP}}' }) },
      plans: { deploy: ['config'] },
    });
    const app = await testApp(context, {
      parameters: [{ name: 'MAP', type: 'map', required: false }],
      tasks: { store: ['Operator', { package: './store', parameters: { MAP: '{{params.MAP}}' } }] },
      plans: { deploy: ['store'] },
      files: Object.fromEntries(Object.entries(shows).map(([name, content]) => [`store/${name}`, content])),
    });
    for (const [words, map] of [
      ['install -p MAP={"a":{"x":1}}', '{"a":{"x":1}}'],
      ['update -p MAP={"a":{}}', '{"a":{}}'],
      ['update -p MAP={}', '{}'],
      ['update --reset MAP', '{"from":"child"}'],
    ] as const) {
      await app.ok(words);
      expect((await app.ns.get('ConfigMap', 'shown')).data).toEqual({ map });
    }
  });

  test('gets its values, follows changes, and goes with its parent', async (context) => {
    const app = await testApp(context, parent);
    await app.open('gate');
    await app.ok('install');
    const { token } = (await app.ns.get('Secret', 'app-instance')).data;
    expect((await app.ns.get('Secret', 'app-instance-store')).data).toEqual({ token });
    expect(JSON.stringify(await app.instance('app-instance-store'))).not.toContain(atob(token));
    await app.ok('plan trigger --name deploy');
    await app.ok('update -p SIZE=2');
    expect((await app.ns.get('ConfigMap', 'app-instance-store')).data).toEqual({ size: '2' });
    expect((await app.runs()).filter(({ spec }) => spec.instance === 'app-instance-store')).toHaveLength(2);
    await app.ok('uninstall --purge --yes');
    expect(await Promise.all(['Instance', 'PlanRun', 'Secret'].map((kind) => app.names(kind, '')))).toEqual([
      [],
      [],
      [],
    ]);
  });

  test('that has kept something is named, so that it can be purged later', async (context) => {
    const keeps = appFiles({
      operator: { name: 'store' },
      apply: { data: configMap('data', {}, { annotations: { 'kplan.dev/keep': 'true' } }) },
      plans: { deploy: ['data'] },
    });
    const app = await testApp(context, {
      tasks: { store: ['Operator', { package: './store' }] },
      plans: { deploy: ['store'] },
      files: Object.fromEntries(Object.entries(keeps).map(([name, content]) => [`store/${name}`, content])),
    });
    await app.ok('install');
    const [, name] = /purged under its own name: (.*)/.exec((await app.ok('uninstall')).stdout) ?? [];
    await app.ok(`uninstall --purge --instance ${name}`);
    expect(await app.names('ConfigMap')).toEqual([]);
  });

  test('that fails fails its parent, in its own words', async (context) => {
    const app = await testApp(context, parent);
    const { status } = (await app.exits(1, 'install -p SIZE=10 -o json')).json();
    expect(status.message).toMatch(/Instance app-instance-store: .*the store is too large/);
    expect(await app.ns.get('Secret', 'app-instance')).toBeUndefined();
  });

  test('is cancelled with its parent, and tried again when that is resumed', async (context) => {
    const app = await testApp(context, parent);
    const install = app.start('install');
    await app.whenActive(/Instance app-instance-store: .*open-gate/);
    await app.ok('plan cancel');
    expect((await install.done).code).toBe(1);
    await app.open('gate');
    await app.ok('plan resume');
    expect((await app.runs()).map(({ status }) => status.state)).toEqual([
      'CANCELLED',
      'CANCELLED',
      'COMPLETE',
      'COMPLETE',
    ]);
  });

  test('whose cleanup fails neither locks its parent nor keeps a second uninstall from trying again', async (context) => {
    const stubborn = appFiles({
      operator: { name: 'store' },
      apply: { config: configMap('store') },
      tasks: {
        saved: [
          'Wait',
          {
            apiVersion: 'v1',
            kind: 'ConfigMap',
            name: 'store',
            until: 'true',
            failWhen: '!has(object.data)',
          },
        ],
      },
      plans: { deploy: ['config'], cleanup: ['saved'] },
    });
    const files = Object.fromEntries(
      Object.entries(stubborn).map(([name, content]) => [`store/${name}`, content]),
    );
    const app = await testApp(context, {
      ...parent,
      tasks: { store: ['Operator', { package: './store' }] },
      files,
    });
    await app.ok('install');
    const upgrade = await app.ok(
      'upgrade',
      await app.version({ tasks: {}, plans: { deploy: ['config'] }, files: {} }),
    );
    expect(upgrade.output).toContain('Instance app-instance-store is no longer needed, but was not pruned');
    expect((await app.exits(1, 'uninstall')).output).not.toContain('KPLAN_DEBUG');
    await app.ns.patch('ConfigMap', 'store', { data: { saved: 'yes' } });
    await app.ok('uninstall');
    expect(await app.names('Instance', '')).toEqual([]);
  });

  test('is pruned, with its cleanup, when an upgrade drops it', async (context) => {
    const app = await testApp(context, parent);
    await app.open('gate');
    await app.ok('install');
    await app.ok('upgrade', await app.version({ tasks: {}, plans: { deploy: ['config'] }, files: {} }));
    expect([await app.names('Instance', ''), await app.names('ConfigMap')]).toEqual([['app-instance'], []]);
  });
});
