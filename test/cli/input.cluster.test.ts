import { expect, test } from 'vitest';
import { configMap, packageFiles } from '../engine/package/fixture.ts';
import { testNamespace } from '../support/namespace.ts';
import { writePackage } from '../support/package-folder.ts';

const phases = (task: string) => [{ name: 'main', steps: [{ name: task, tasks: [task] }] }];

test.concurrent(
  'a published manifest is applied as kubectl would apply it, and can be deleted',
  async (context) => {
    const ns = await testNamespace(context);
    const published = `${configMap('{rule: "{{ $labels.pod }} is down"}')}---# Source: web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: null, resourceVersion: "7", generation: 4}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: null}
    spec:
      containers:
        - {name: web, image: web, env: [{name: A, value: a}, {name: A, value: b}], ports: [{containerPort: 80}, {containerPort: 80}]}
status: {replicas: 3}
`;
    const tasks = ['Apply', 'Delete'].map((kind) => ({
      name: kind.toLowerCase(),
      kind,
      spec: { resources: ['manifests/web.yaml'] },
    }));
    const plans = { deploy: { phases: phases('apply') }, remove: { phases: phases('delete') } };
    const folder = await writePackage(
      context,
      packageFiles({ operator: { tasks, plans }, files: { 'manifests/web.yaml': published } }),
    );
    const installed = await ns.kplan(['install', folder, '--instance', 'a']);
    expect(installed.code, installed.output).toBe(0);
    expect((await ns.get('configmap', 'app')).data).toEqual({ rule: '{{ $labels.pod }} is down' });
    expect((await ns.get('deployment', 'web')).spec.template.spec.containers[0].env).toEqual([
      { name: 'A', value: 'b' },
    ]);
    const removed = await ns.kplan(['plan', 'trigger', '--name', 'remove', '--instance', 'a']);
    expect(removed.code, removed.output).toBe(0);
    expect(await ns.list('deployment')).toEqual([]);
  },
);

test.concurrent(
  'a custom resource loses the nulls that its schema refuses, and keeps the others',
  async (context) => {
    const ns = await testNamespace(context);
    const group = `${ns.name}.example.com`;
    const text = { type: 'string' };
    const properties = {
      name: text,
      rules: { type: 'array', items: { type: 'object', properties: { host: text } } },
      labels: { type: 'object', additionalProperties: text },
      values: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    };
    const schema = {
      openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } },
    };
    const definition = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `nullthings.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'NullThing', plural: 'nullthings' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    };
    const spec = {
      name: null,
      rules: [{ host: null }],
      labels: { 'a.b/c': null, d: 'e' },
      values: { off: null },
    };
    const thing = { apiVersion: `${group}/v1`, kind: 'NullThing', metadata: { name: 't' }, spec };
    const app = [definition, thing].map((object) => JSON.stringify(object, null, 1)).join('\n---\n');
    const { code, output } = await ns.kplan(['install', await writePackage(context, packageFiles({ app }))]);
    expect(code, output).toBe(0);
    expect((await ns.get(`nullthing.${group}`, 't')).spec).toEqual({
      rules: [{}],
      labels: { d: 'e' },
      values: { off: null },
    });
  },
);

test.concurrent('an upgrade that would break a schedule is refused', async (context) => {
  const ns = await testNamespace(context);
  const plans = { deploy: { phases: phases('app') }, backup: { phases: phases('app') } };
  const first = await writePackage(context, packageFiles({ operator: { plans } }));
  const second = await writePackage(context, packageFiles({ operator: { operatorVersion: '2.0.0' } }));
  expect((await ns.kplan(['install', first, '--instance', 'a'])).code).toBe(0);
  const before = await ns.patch('instance', 'a', {
    spec: { schedules: [{ plan: 'backup', cron: '@daily' }] },
  });
  const { code, output } = await ns.kplan(['upgrade', second, '--instance', 'a']);
  expect(output).toContain('the schedule of backup: web has no plan backup');
  expect(code).toBe(2);
  expect((await ns.get('instance', 'a')).spec).toEqual(before.spec);
});

test.concurrent.for([
  [
    'status',
    `{{#each (range 1000)}}---\n${configMap().replace('app', `"${'n'.repeat(240)}{{this}}"`)}{{/each}}`,
    1,
    /status would pass 256 KiB.* for objects/,
  ],
  ['Secrets', configMap(), 300_000, /the secret values take 293 KiB/],
] as const)(
  'what its %s could not hold is refused before anything is written',
  async ([, app, length, message], context) => {
    const ns = await testNamespace(context);
    const files = { 'values.yaml': `KEY: ${'k'.repeat(length)}` };
    const folder = await writePackage(
      context,
      packageFiles({ app, parameters: [{ name: 'KEY', secret: true }], files }),
    );
    const { code, output } = await ns.kplan(['install', folder, '-P', `${folder}/values.yaml`]);
    expect(output).toMatch(message);
    expect(code).toBe(2);
    for (const kind of ['instance', 'operatorversion', 'secret']) expect(await ns.list(kind)).toEqual([]);
  },
);
