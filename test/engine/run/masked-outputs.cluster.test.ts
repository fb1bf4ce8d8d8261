import { describe, expect, test } from 'vitest';
import { phaseOf, testApp, type TestApp } from '../../support/app.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { configMap, job, secret, sh, workload } from '../../support/manifests.ts';
import { requireRealPods } from '../../support/real-pods.ts';

const TOKEN = 'tk-5f2c9a71d0';
const usesOutside = { envFrom: [{ secretRef: { name: 'outside' } }] };
const outside = secret('outside', { TOKEN, USERNAME: 'shopkeeper', PORT: '5432' });

async function shown(app: TestApp) {
  const records = await Promise.all(['Instance', 'PlanRun'].map((kind) => app.ns.list(kind)));
  return JSON.stringify(records) + (await app.run('plan logs')).output;
}

describe.concurrent('an output that is masked', () => {
  test('keeps its value across a crash, and goes into a ConfigMap only by coincidence', async (context) => {
    await requireRealPods(context);
    const script = 'printf "URL=pg://postgres-0\\nT=$TOKEN\\nU=$USERNAME:$PORT" | tee /dev/termination-log';
    const app = await testApp(context, {
      parameters: [{ name: 'PASSWORD', secret: true }],
      gates: ['gate'],
      apply: {
        find: job('find', script, {}, usesOutside),
        use: [
          configMap('conf', { url: '{{outputs.find.URL}}', item: '{{item}}' }),
          secret('copy', { token: '{{outputs.find.T}}' }),
        ],
        leak: configMap('leak', { token: '{{upper outputs.find.T}}' }),
      },
      plans: {
        deploy: [
          'find',
          'gate',
          { name: 'use', tasks: ['use'], forEach: '[outputs.find.URL]', when: 'item.endsWith("postgres-0")' },
          'leak',
        ],
      },
    });
    await app.ns.apply(outside);
    const install = app.start('install -p PASSWORD=postgres');
    await app.whenActive(/open-gate/);
    install.kill('SIGKILL');
    await install.done;
    await Promise.all([app.dropLeases(), app.open('gate')]);
    const { output } = await app.exits(1, 'plan resume');
    expect(output).toMatch(/a secret is rendered into[^]*found in outputs\.find\.T\b/);
    expect(await app.names('ConfigMap')).toEqual(['conf']);
    expect((await app.ns.get('ConfigMap', 'conf')).data).toEqual({
      url: 'pg://postgres-0',
      item: 'pg://postgres-0',
    });
    expect(atob((await app.ns.get('Secret', 'copy')).data.token)).toBe(TOKEN);
    const text = await shown(app);
    expect(text).toContain('shopkeeper:5432');
    expect(text).not.toMatch(/tk-5f2c|postgres/);
  });
});

describe.concurrent("a pod's own Secrets", () => {
  test('are masked in what its probe and a command print', async (context) => {
    await requireRealPods(context);
    const readinessProbe = {
      exec: { command: sh('echo denied: $(cat /in/TOKEN); false') },
      periodSeconds: 1,
    };
    const db = workload(
      'StatefulSet',
      'db',
      {},
      { readinessProbe, volumeMounts: [{ name: 'in', mountPath: '/in' }] },
    );
    Object.assign(db.spec.template.spec, {
      volumes: [{ name: 'in', projected: { sources: [{ secret: { name: 'outside' } }] } }],
    });
    const app = await testApp(context, {
      apply: { db },
      tasks: { say: ['Exec', { pod: 'db-0', command: sh('echo said $(cat /in/TOKEN); false') }] },
      plans: { deploy: { phases: [phaseOf(['db'])], finally: [{ name: 'say', tasks: ['say'] }] } },
    });
    await app.ns.apply(outside);
    const install = app.start('install');
    await app.whenActive(/readiness probe: denied: \[redacted\]/);
    await app.run('plan cancel');
    const text = (await install.done).output + (await shown(app));
    expect(text).toContain('said [redacted]');
    expect(text).not.toContain(TOKEN);
  });

  test('that may not be read keep its log out of the record, and its outputs still work', async (context) => {
    await requireRealPods(context);
    const tell = job('tell', 'echo token $TOKEN; echo T=$TOKEN > /dev/termination-log', {}, usesOutside);
    const [app, proxy] = await Promise.all([
      testApp(context, {
        apply: { tell },
        tasks: { sure: ['Assert', { that: 'outputs.tell.T.startsWith("tk-")' }] },
        plans: { deploy: ['tell', 'sure'] },
      }),
      faultProxy(context),
    ]);
    await app.ns.apply(outside);
    proxy.intercept(({ path }) => (path.includes('/secrets') ? { status: 403 } : undefined));
    const run = (words: string) =>
      app.ns.kplan(app.argsOf(words, []), { env: { KUBECONFIG: proxy.kubeconfig } });
    const { code, output } = await run('install');
    expect(code, output).toBe(0);
    const logs = (await run('plan logs')).output;
    expect(logs).toContain('not shown, because it uses Secret outside, which may not be read');
    expect(output + logs + JSON.stringify(await app.runs())).not.toContain(TOKEN);
  });
});
