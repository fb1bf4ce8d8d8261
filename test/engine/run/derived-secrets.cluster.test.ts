import { expect, test } from 'vitest';
import { testApp } from '../../support/app.ts';
import { configMap, secret } from '../../support/manifests.ts';

test.concurrent('what an output or a forEach makes from a secret is a secret too', async (context) => {
  const outputs = { LOUD: 'params.PASSWORD.upperAscii()' };
  const app = await testApp(context, {
    parameters: [{ name: 'PASSWORD', secret: true }],
    tasks: { read: ['Get', { apiVersion: 'v1', kind: 'ConfigMap', name: 'none', outputs }] },
    apply: {
      login: secret('login', { both: '{{outputs.read.LOUD}} {{item}}' }),
      open: configMap('open', { word: '{{outputs.read.LOUD}}' }),
    },
    plans: {
      deploy: ['read', { name: 'login', tasks: ['login'], forEach: '[params.PASSWORD.substring(1)]' }],
      show: ['read', 'open'],
    },
  });
  const installed = await app.ok('install --verbose -p PASSWORD=hunter22');
  expect(atob((await app.ns.get('Secret', 'login')).data.both)).toBe('HUNTER22 unter22');
  expect(JSON.stringify([installed, await app.runs(), await app.instance()])).not.toMatch(/unter22/i);
  const refused = await app.exits(1, 'plan trigger --name show');
  expect(refused.output).toContain('A secret value was found in outputs.read.LOUD');
  expect(await app.names('ConfigMap')).toEqual([]);
});

test.concurrent('a preview does not print an item that is made from a secret', async (context) => {
  const app = await testApp(context, {
    parameters: [{ name: 'PASSWORD', secret: true }],
    apply: { open: configMap('open', { word: '{{item}}' }) },
    plans: { deploy: [{ name: 'open', tasks: ['open'], forEach: '[params.PASSWORD.upperAscii()]' }] },
  });
  const { output } = await app.exits(2, 'install --dry-run -p PASSWORD=hunter22');
  expect(output).toContain('a secret is rendered into data.word of a ConfigMap');
  expect(output).not.toMatch(/hunter22/i);
});
