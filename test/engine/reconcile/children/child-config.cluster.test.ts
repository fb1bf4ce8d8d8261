import { describe, expect, test } from 'vitest';
import { appFiles, testApp } from '../../../support/app.ts';
import { configMap, secret, workload } from '../../../support/manifests.ts';
import { account, adminBinding, startController } from '../../controller/tenant.ts';

const envFrom = [{ configMapRef: { name: 'conf' } }, { secretRef: { name: 'login' } }];
const child = appFiles({
  operator: { name: 'store' },
  apply: { web: workload('Deployment', 'web', { replicas: 0 }, { envFrom }) },
  gates: ['gate'],
  plans: { deploy: ['web'], update: ['gate', 'web'] },
});

describe.concurrent("a parent that changes what its child's pods use", () => {
  test.for([
    ['before the child', ['conf', 'store'], 'V', false],
    ['after the child', ['store', 'conf'], 'PASSWORD', false],
    ['without the child, and with a controller', ['conf'], 'PASSWORD', true],
  ] as const)('%s is COMPLETE only once they have it', async ([, update, name, hasController], context) => {
    const app = await testApp(context, {
      parameters: [
        { name: 'V', default: 'old' },
        { name: 'PASSWORD', secret: true, generate: { length: 20 } },
      ],
      apply: {
        conf: [configMap('conf', { V: '{{params.V}}' }), secret('login', { P: '{{params.PASSWORD}}' })],
      },
      tasks: { store: ['Operator', { package: './store' }] },
      plans: { deploy: ['conf', 'store'], update: [...update] },
      files: Object.fromEntries(Object.entries(child).map(([file, content]) => [`store/${file}`, content])),
    });
    if (hasController) {
      await app.ns.apply([account, adminBinding]);
      await startController(app.ns);
    }
    await app.ok('install');
    const command = app.start(`update -p ${name}=changed`);
    await app.whenActive(/Instance app-instance-store: /);
    await app.open('gate');
    const { code, output } = await command.done;
    expect(code, output).toBe(0);
    expect((await app.ns.get('Deployment', 'web')).metadata.generation).toBe(2);
    expect(await app.runs('update')).toHaveLength(2);
  });
});
