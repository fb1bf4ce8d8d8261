import { expect, test } from 'vitest';
import { certificatesIn } from '../../../../engine/parameters/certificates/pem.ts';
import { testApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { faultProxy } from '../../../support/fault-proxy.ts';
import { workload } from '../../../support/manifests.ts';
import { instance, served } from '../../controller/tenant.ts';
import { tlsApp, tlsIn } from './app.ts';
import { handshake } from './tls.ts';

const caStatus = ({ status }) => status.certificates.find(({ parameter }) => parameter === 'CA');

test.concurrent('the controller replaces a CA stage by stage, and renews a certificate', async (context) => {
  // Each rollout waits for a gate of its own.
  const gate = { apiVersion: 'v1', kind: 'ConfigMap', name: 'open-{{run.id}}' };
  const pods = workload('Deployment', 'db', { replicas: 0 }, { envFrom: [{ secretRef: { name: 'tls' } }] });
  const app = await served(context, {
    ...tlsApp,
    apply: { tls: tlsApp.apply.tls, pods },
    tasks: { gate: ['Wait', gate] },
    plans: { deploy: ['tls', 'pods', 'gate'] },
  });
  const { ns } = app;
  const seen = new Set<string>();
  const rollOut = async () => {
    const run = await eventually(async () => {
      const { activeRun } = (await ns.get('Instance', 'app')).status;
      expect(seen).not.toContain(activeRun);
      const active = await ns.get('PlanRun', activeRun);
      expect(JSON.stringify(active.status)).toContain(`open-${activeRun}`);
      return active;
    });
    const { name, annotations } = run.metadata;
    seen.add(name);
    const [tls, live, { spec }] = await Promise.all([
      tlsIn(ns),
      ns.get('Instance', 'app'),
      ns.get('Deployment', 'db'),
    ]);
    await ns.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `open-${name}` } });
    const why = JSON.parse(annotations['kplan.dev/requested-by']);
    return { tls, why, ca: caStatus(live), podHash: JSON.stringify(spec.template.metadata.annotations) };
  };

  await ns.apply(instance({ parameters: { GRACE: '1s' } }));
  const stages = [await rollOut()];
  await app.whenReady();
  await ns.patch('Instance', 'app', { spec: { regenerate: { CA: 1 } } });
  for (let count = 0; count < 3; count++) stages.push(await rollOut());
  expect(stages.map(({ ca, tls }) => [ca.stage, ca.rolledOutAt, certificatesIn(tls.ca).length])).toEqual([
    [undefined, undefined, 1],
    ['Trusting', undefined, 2],
    ['Switched', undefined, 2],
    [undefined, undefined, 1],
  ]);
  for (const [index, { tls }] of stages.slice(1).entries())
    expect(await handshake(stages[index].tls, tls)).toBe('ok');
  expect(await handshake(stages[0].tls, stages[3].tls)).not.toBe('ok');
  expect(stages[2].why).toEqual({ via: 'renewal', name: 'CA' });
  expect(new Set(stages.map(({ podHash }) => podHash)).size).toBe(4);

  await app.whenReady();
  await ns.patch('Instance', 'app', { spec: { parameters: { LIFE: '5s' } } });
  const [short, renewed] = [await rollOut(), await rollOut()];
  expect([renewed.why, renewed.tls.key === short.tls.key]).toEqual([{ via: 'renewal', name: 'TLS' }, false]);
});

test.concurrent(
  'a kill at each write to a Secret leaves one CA in use, and a restore keeps it',
  async (context) => {
    const app = await testApp(context, tlsApp);
    const proxy = await faultProxy(context, { kubeconfig: app.ns.kubeconfig, namespace: app.ns.name });
    /** Kills the command once the server has the write to this Secret, and before the command knows that. */
    const killedAt = async (name: string, words: string) => {
      const command = app.ns.start(app.argsOf(words, []), { env: { KUBECONFIG: proxy.kubeconfig } });
      const stop = proxy.intercept(async ({ method, path, body }) => {
        if (method === 'GET' || !path.includes('/secrets') || !body.includes(`"name":"${name}"`))
          return undefined;
        command.kill('SIGKILL');
        await command.done;
        return 'lose-reply';
      });
      expect((await command.done).code).not.toBe(0);
      stop();
      await eventually(() =>
        expect(proxy.requests.filter(({ method, status }) => method !== 'GET' && !status)).toEqual([]),
      );
      await app.dropLeases();
    };
    const own = ['generated', 'values'].map((role) => `app-instance-kplan-${role}`);
    await killedAt(own[0], 'install');
    for (const name of [own[1], 'tls']) await killedAt(name, 'update');
    const applied = await tlsIn(app.ns);
    await app.ok('update');
    const first = await tlsIn(app.ns);
    expect(first).toEqual(applied);

    await killedAt(own[0], 'update --regenerate CA');
    for (const name of [own[1], 'tls']) await killedAt(name, 'update');
    const interrupted = await tlsIn(app.ns);
    await app.ok('update');
    expect(await tlsIn(app.ns)).toEqual(interrupted);
    expect([interrupted.cert, certificatesIn(interrupted.ca).length]).toEqual([first.cert, 2]);

    // A backup tool brings back the Instance with a new UID and no status.
    const { apiVersion, kind, metadata, spec, status } = await app.instance();
    await app.ns.patch('Instance', metadata.name, { metadata: { finalizers: null } });
    await app.ns.kubectl(['delete', 'instance', metadata.name, '--cascade=orphan']);
    await app.ns.apply({
      apiVersion,
      kind,
      metadata: { name: metadata.name, annotations: metadata.annotations },
      spec,
    });
    await app.ok('update');
    expect([await tlsIn(app.ns), caStatus(await app.instance()).stage]).toEqual([
      interrupted,
      caStatus({ status }).stage,
    ]);

    await app.ns.remove('Secret', own[1]);
    await app.ok('update');
    expect(await tlsIn(app.ns)).toEqual(interrupted);
    for (const name of own) await app.ns.remove('Secret', name);
    expect((await app.exits(2, 'update')).output).toContain('the CA CA is missing');
  },
);
