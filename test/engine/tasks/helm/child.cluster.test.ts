import { expect, test } from 'vitest';
import { appFiles } from '../../../support/app.ts';
import { configMap, yaml } from '../../../support/manifests.ts';
import { chartApp, chartOf, shopPackage, values } from './chart-app.ts';

test.concurrent(
  "a child's chart is checked first, and goes back with its rollback hooks",
  async (context) => {
    const hook = (event: string) => configMap(event, {}, { annotations: { 'helm.sh/hook': event } });
    const objects = yaml(
      configMap('a', { a: '{{ required `a is needed` .Values.a }}' }),
      hook('pre-upgrade'),
      hook('pre-rollback'),
    );
    const child = appFiles(shopPackage({ files: chartOf({ 'templates/a.yaml': objects }) }));
    const app = await chartApp(context, {
      tasks: { db: ['Operator', { package: './db', parameters: { V: '{{params.V}}' } }] },
      plans: { deploy: ['db'] },
      parameters: [{ name: 'V', type: 'map', default: {} }],
      files: Object.fromEntries(Object.entries(child).map(([path, file]) => [`db/${path}`, file])),
    });
    expect(await app.exits(2, 'install')).toContain('a is needed');
    expect(await app.ns.list('Instance')).toEqual([]);

    await app.ok('install', ...values({ a: 'one' }));
    await app.ok('update', ...values({ a: 'two' }));
    await app.ns.remove('ConfigMap', 'pre-upgrade');
    await app.ok('rollback');
    expect(await app.names('ConfigMap')).toEqual(['a', 'pre-rollback']);
    expect((await app.ns.get('ConfigMap', 'a')).data).toEqual({ a: 'one' });

    await app.ok('update', ...values({ a: 'three' }));
    expect(await app.names('ConfigMap')).toEqual(['a', 'pre-rollback', 'pre-upgrade']);
  },
);
