import { describe, expect, test } from 'vitest';
import { appFiles, type AppSpec, testApp } from '../../../support/app.ts';
import { claim, configMap, workload } from '../../../support/manifests.ts';

describe.concurrent('replicas', () => {
  const autoscaler = {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web' },
    spec: {
      minReplicas: 2,
      maxReplicas: 3,
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    },
  };

  test('go to an autoscaler that a later task applies with no pod lost, and come back when it is dropped', async (context) => {
    const running = (replicas?: number) => workload('Deployment', 'web', { replicas });
    const app = await testApp(context, { apply: { web: running(2) }, plans: { deploy: ['web'] } });
    const live = () => app.ns.get('Deployment', 'web');
    await app.ok('install');
    const scaled = await app.version({
      apply: { web: running(), autoscaler },
      operator: {
        operatorVersion: '2.0.0',
        health: [{ apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', healthy: 'true' }],
      },
      plans: { deploy: ['web', 'autoscaler'] },
    });
    await app.ok('upgrade', scaled);
    expect(await live()).toMatchObject({ metadata: { generation: 1 }, spec: { replicas: 2 } });
    const fixed = await app.version({ apply: { web: running(1) }, operator: { operatorVersion: '3.0.0' } });
    expect((await app.ok('upgrade', fixed)).output).toContain('pruned HorizontalPodAutoscaler web');
    expect((await live()).spec.replicas).toBe(1);
  });
});

describe.concurrent('an object that moves between a parent and a child keeps its UID', () => {
  const { apiVersion: _version, kind: _kind, ...claimTemplate } = claim('data');
  const moving = (data: object) => [
    configMap('moved', data),
    workload('StatefulSet', 'db', { replicas: 0, volumeClaimTemplates: [claimTemplate] }),
  ];
  const layout = (
    version: number,
    inParent: object[],
    inChild?: object[],
    order = ['own', 'kid'],
  ): AppSpec => {
    const child = appFiles({
      operator: { name: 'kid', operatorVersion: `${version}.0.0` },
      apply: { own: [configMap('of-child'), ...(inChild ?? [])] },
      plans: { deploy: ['own'] },
    });
    return {
      operator: { operatorVersion: `${version}.0.0` },
      apply: { own: [configMap('of-parent'), ...inParent] },
      tasks: inChild ? { kid: ['Operator', { package: './kid' }] } : {},
      plans: { deploy: inChild ? order : ['own'] },
      files: inChild
        ? Object.fromEntries(Object.entries(child).map(([name, text]) => [`kid/${name}`, text]))
        : {},
    };
  };

  test.for([
    ['whose task comes last', [], ['own', 'kid']],
    ['whose task comes first', [], ['kid', 'own']],
    ['that is dropped', undefined, undefined],
  ] as [string, object[] | undefined, string[] | undefined][])(
    'there and back from a child %s',
    async ([_name, left, order], context) => {
      const app = await testApp(context, layout(1, moving({ a: '1' })));
      const both = () => Promise.all([app.ns.get('ConfigMap', 'moved'), app.ns.get('StatefulSet', 'db')]);
      await app.ok('install');
      const uids = (await both()).map(({ metadata }) => metadata.uid);
      for (const [owner, data, next] of [
        ['app-instance-kid', { b: '2' }, layout(2, [], moving({ b: '2' }), order)],
        ['app-instance', { c: '3' }, layout(3, moving({ c: '3' }), left, order)],
      ] as const) {
        await app.ok('upgrade', await app.version(next));
        const objects = await both();
        expect(objects.map(({ metadata }) => metadata.uid)).toEqual(uids);
        expect(objects[0].data).toEqual(data);
        for (const { metadata } of objects) {
          expect(metadata.labels['kplan.dev/instance']).toBe(owner);
          expect(metadata.ownerReferences.map(({ name }) => name)).toEqual([owner]);
        }
      }
    },
  );

  test('but one that both yield is left with the one that has it', async (context) => {
    const app = await testApp(context, layout(1, [], [configMap('moved', { by: 'child' })]));
    await app.ok('install');
    const both = await app.version(
      layout(2, [configMap('moved', { by: 'parent' })], [configMap('moved', { by: 'child' })]),
    );
    expect((await app.exits(1, 'upgrade', both)).output).toContain('belongs to Instance app-instance-kid');
    expect((await app.ns.get('ConfigMap', 'moved')).data).toEqual({ by: 'child' });
  });
});

describe.concurrent('a renamed object whose old self holds a port', () => {
  test('gets a node port, and is told who has its address', async (context) => {
    const service = (name: string, spec = {}, port = {}) => ({
      service: {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { name },
        spec: { type: 'NodePort', ports: [{ port: 80, ...port }], ...spec },
      },
    });
    const app = await testApp(context, { apply: service('old'), plans: { deploy: ['service'] } });
    await app.ok('install');
    const { clusterIP, ports } = (await app.ns.get('Service', 'old')).spec;
    const { nodePort } = ports[0];
    const sameAddress = await app.version({ apply: service('new', { clusterIP }) });
    expect((await app.exits(1, 'upgrade', sameAddress)).output).toContain(
      `needs the address ${clusterIP}, which this Instance's Service old holds`,
    );
    const samePort = await app.version({
      apply: service('new', {}, { nodePort }),
      operator: { operatorVersion: '3.0.0' },
    });
    await app.ok('upgrade', samePort);
    expect(await app.names('Service')).toEqual(['new']);
    expect((await app.ns.get('Service', 'new')).spec.ports[0].nodePort).toBe(nodePort);
  });

  test('is told who has its host port', async (context) => {
    const agent = (name: string) => {
      const { spec, ...rest } = workload(
        'Deployment',
        name,
        { replicas: undefined },
        { ports: [{ containerPort: 80, hostPort: 80 }] },
      );
      Object.assign(spec.template.spec, { nodeSelector: { no: 'node' } });
      return { agent: { ...rest, kind: 'DaemonSet', spec } };
    };
    const app = await testApp(context, { apply: agent('old'), plans: { deploy: ['agent'] } });
    await app.ok('install');
    expect((await app.exits(1, 'upgrade', await app.version({ apply: agent('new') }))).output).toContain(
      "DaemonSet new needs host port 80/TCP, which this Instance's DaemonSet old holds",
    );
  });
});
