import { expect, test } from 'vitest';
import { appFiles, phaseOf, testApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { claim, configMap, podSpec, secret, workload } from '../../../support/manifests.ts';
import { account, adminBinding, startController } from '../../controller/tenant.ts';
import { definition, operatorOf, widget } from '../../removal/objects.ts';

const keep = { annotations: { 'kplan.dev/keep': 'true' } };
const on = { name: 'ON', type: 'boolean', default: true };
const users = { name: 'USERS', type: 'array', default: ['ann', 'bob'] };
const eachUser = { name: 'user', tasks: ['user'], forEach: 'params.USERS' };
const ifOn = (task: string) => ({ name: task, tasks: [task], when: 'params.ON' });
const using = (name: string, config: string) =>
  workload('Deployment', name, { replicas: 0 }, { envFrom: [{ configMapRef: { name: config } }] });

const told = (output: string) => (output.match(/^(pruned|deleted) \w+ \S+$/gm) ?? []).sort();
const foretold = (preview) =>
  preview.objects
    .filter(({ action }) => action === 'prune' || action === 'delete')
    .map(({ action, kind, name }) => `${action}d ${kind} ${name}`)
    .sort();

test.concurrent(
  "an upgrade prunes only after success, and never a claim, a kept object or someone else's",
  async (context) => {
    const dropped = [configMap('dropped'), configMap('kept', {}, keep), configMap('taken'), claim('data')];
    const app = await testApp(context, {
      parameters: [{ name: 'FINE', type: 'boolean', default: true }],
      apply: { main: [configMap('stays'), configMap('left-out')], old: dropped, first: configMap('moved') },
      tasks: { fine: ['Assert', { that: 'params.FINE' }] },
      plans: { deploy: ['main', 'old', 'first', 'fine'] },
    });
    await app.ok('install');
    await app.ns.patch('ConfigMap', 'taken', {
      metadata: { labels: { 'kplan.dev/instance': 'someone-else' } },
    });
    const all = await app.names('ConfigMap');
    const next = await app.version({
      apply: { main: configMap('stays'), renamed: configMap('moved') },
      plans: { deploy: ['main', 'renamed'], upgrade: ['main', 'fine'], update: ['fine'] },
    });
    await app.exits(1, 'upgrade -p FINE=false', next);
    expect(await app.names('ConfigMap')).toEqual(all);
    const { output } = await app.ok('update -p FINE=true');
    expect(told(output)).toEqual(['pruned ConfigMap dropped', 'pruned ConfigMap left-out']);
    expect(output).toContain('PersistentVolumeClaim data is no longer wanted, but is kept');
    expect(await app.names('ConfigMap')).toEqual(['kept', 'moved', 'stays', 'taken']);
    expect(await app.names('PersistentVolumeClaim')).toEqual(['data']);
  },
);

test.concurrent(
  "a false condition removes what is not wanted and not kept; a Delete spares others'",
  async (context) => {
    const app = await testApp(context, {
      parameters: [on],
      apply: {
        extra: [configMap('extra'), configMap('either'), configMap('kept', {}, keep)],
        plain: configMap('either'),
        seed: configMap('seed'),
        both: [configMap('kept'), configMap('theirs')],
      },
      tasks: {
        extra: ['Apply', { resources: ['extra.yaml'], when: 'params.ON' }],
        plain: ['Apply', { resources: ['plain.yaml'], when: '!params.ON' }],
        seed: ['Apply', { resources: ['seed.yaml'], when: 'previous == null' }],
        both: ['Delete', { resources: ['both.yaml'] }],
      },
      plans: { deploy: ['extra', 'plain', 'seed'], wipe: ['both'] },
    });
    await app.ns.apply(configMap('theirs'));
    await app.ok('install');
    const uid = async () => (await app.ns.get('ConfigMap', 'either')).metadata.uid;
    const first = await uid();
    await app.ok('update -p ON=false');
    expect([await app.names('ConfigMap'), await uid()]).toEqual([['either', 'kept', 'seed'], first]);
    const { output } = await app.ok('plan trigger --name wipe');
    expect(output).toContain("ConfigMap theirs is not this Instance's");
    expect(told(output)).toEqual(['deleted ConfigMap kept']);
    expect(await app.names('ConfigMap', '')).toEqual(['either', 'kube-root-ca.crt', 'seed', 'theirs']);
  },
);

test.concurrent(
  'what a completed plan dropped is pruned once a later plan has been corrected',
  async (context) => {
    const app = await testApp(context, {
      parameters: [
        { name: 'NAME', default: 'old', trigger: 'rename' },
        { name: 'N', type: 'integer', default: 0, trigger: 'count' },
      ],
      apply: { config: configMap('{{params.NAME}}') },
      tasks: { even: ['Assert', { that: 'params.N % 2 == 0' }] },
      plans: { deploy: ['config'], rename: ['config'], count: ['even'] },
    });
    await app.ok('install');
    await app.exits(1, 'update -p NAME=new -p N=1');
    await app.ok('update -p N=2');
    expect(await app.names('ConfigMap')).toEqual(['new']);
  },
);

test.concurrent(
  'diff and the command name the same deletions, also when a controller makes them',
  async (context) => {
    const child = appFiles({
      operator: { name: 'kid' },
      parameters: [on],
      apply: { part: configMap('{{instance.name}}-part') },
      plans: { deploy: [ifOn('part')] },
    });
    const app = await testApp(context, {
      parameters: [on, users],
      apply: {
        user: secret('login-{{item}}', { a: 'b' }),
        step: using('step', 'theirs'),
        off: using('off', 'theirs'),
        doomed: using('doomed', 'theirs'),
      },
      tasks: {
        off: ['Apply', { resources: ['off.yaml'], when: 'params.ON' }],
        remove: ['Delete', { resources: ['doomed.yaml'] }],
        kid: ['Operator', { package: './kid', instanceName: 'kid', parameters: { ON: '{{params.ON}}' } }],
        extra: ['Operator', { package: './kid', instanceName: 'extra' }],
      },
      plans: {
        deploy: [eachUser, ifOn('step'), 'off', 'doomed', 'kid', ifOn('extra')],
        update: {
          phases: [phaseOf(['off', 'remove', 'kid'])],
          finally: [{ name: 'undo', when: 'run.failed', tasks: ['remove'] }],
        },
      },
      files: Object.fromEntries(Object.entries(child).map(([path, content]) => [`kid/${path}`, content])),
    });
    await Promise.all([startController(app.ns), app.ns.apply([account, adminBinding, configMap('theirs')])]);
    await app.ok('install');
    const { sources, fingerprints } = (await app.instance()).status;
    expect(sources[0].users).toHaveLength(3);
    expect(Object.keys(fingerprints)).toContain(`Secret/${app.ns.name}/login-bob`);

    const change = '-p ON=false -p USERS=[ann]';
    const expected = [
      'deleted Deployment doomed',
      'deleted Deployment off',
      'pruned ConfigMap extra-part',
      'pruned ConfigMap kid-part',
      'pruned Deployment step',
      'pruned Instance extra',
      'pruned Secret login-bob',
    ];
    expect(foretold((await app.exits(1, `diff ${change} -o json`)).json())).toEqual(expected);
    expect(told((await app.ok(`update ${change}`)).output)).toEqual(expected);
    expect((await app.instance()).status.sources).toBeUndefined();
    await eventually(async () =>
      expect([
        await app.names('Deployment'),
        await app.names('ConfigMap'),
        await app.names('Instance'),
      ]).toEqual([[], [], ['kid']]),
    );
    expect((await app.names('Secret')).filter((name) => name.startsWith('login-'))).toEqual(['login-ann']);
  },
);

test.concurrent(
  'what a kept object or an outdated workload needs stays, and so does what a run has named',
  async (context) => {
    const app = await testApp(context, {
      parameters: [on, { name: 'NAME', default: 'one' }],
      apply: {
        old: [
          { ...using('old', 'needed'), metadata: { name: 'old', ...keep } },
          configMap('needed'),
          configMap('spare'),
        ],
        web: [using('web', '{{params.NAME}}'), configMap('{{params.NAME}}')],
        backup: configMap('backup-{{params.NAME}}-{{run.id}}'),
      },
      tasks: { old: ['Apply', { resources: ['old.yaml'], when: 'params.ON' }] },
      plans: { deploy: ['old', 'web'], update: ['old'], backup: ['backup'] },
    });
    await app.ok('install');
    await app.ok('plan trigger --name backup');
    const { output } = await app.ok('update -p ON=false -p NAME=two');
    expect(output).toContain(
      'ConfigMap needed is no longer wanted, but stays because Deployment old needs it',
    );
    expect(output).toContain('ConfigMap one is no longer wanted, but stays because Deployment web needs it');
    expect(await app.names('ConfigMap')).toEqual([expect.stringMatching(/^backup-one-/), 'needed', 'one']);
  },
);

test.concurrent(
  "another controller's pod is not pruned, and only loses the label that it was given",
  async (context) => {
    const labelled = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'member', labels: { role: 'primary' } },
    };
    const app = await testApp(context, {
      parameters: [on],
      apply: { label: labelled },
      tasks: { label: ['Apply', { resources: ['label.yaml'], wait: false }] },
      plans: { deploy: [ifOn('label')] },
    });
    await app.ns.apply(configMap('boss'));
    const { uid } = (await app.ns.get('ConfigMap', 'boss')).metadata;
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'boss', uid, controller: true }];
    const labels = { 'kplan.dev/instance': 'app-instance' };
    const metadata = { name: 'member', labels, ownerReferences };
    await eventually(() => app.ns.apply({ ...labelled, metadata, spec: podSpec('sleep 3600') }));
    await app.ok('install');
    await app.ok('update -p ON=false');
    const pod = await app.ns.get('Pod', 'member');
    expect([pod.metadata.deletionTimestamp, pod.metadata.labels]).toEqual([undefined, labels]);
  },
);

test.concurrent(
  'what 0.1.0 had left behind is reported, and what this change drops is pruned',
  async (context) => {
    const app = await testApp(context, {
      parameters: [users],
      apply: { user: configMap('{{item}}') },
      plans: { deploy: [eachUser] },
    });
    await app.ok('install');
    await app.ns.apply(configMap('cy', {}, { labels: { 'kplan.dev/instance': 'app-instance' } }));
    const [{ namedBy: _namedBy, prunable: _prunable, ...group }] = (await app.instance()).status.inventory;
    const status = { inventory: [{ ...group, names: ['ann', 'bob', 'cy'] }] };
    const patch = ['patch', 'instance', 'app-instance', '--subresource=status', '--type=merge'];
    expect(await app.ns.kubectl([...patch, '-p', JSON.stringify({ status })])).toMatchObject({ code: 0 });
    const report = 'ConfigMap cy is no longer wanted. It is not pruned, because kplan 0.1.0';
    expect((await app.exits(1, 'diff -p USERS=[ann]')).output).toContain(report);
    expect((await app.ok('update -p USERS=[ann]')).output).toContain(report);
    expect(await app.names('ConfigMap')).toEqual(['ann', 'cy']);
  },
);

test.concurrent(
  'an object is pruned though the API version that it was applied in is gone',
  async (context) => {
    const app = await testApp(context, {
      parameters: [on],
      apply: {
        widget: {
          apiVersion: '{{instance.namespace}}.example.com/v1',
          kind: 'Widget',
          metadata: { name: 'w' },
        },
      },
      plans: { deploy: [ifOn('widget')] },
    });
    const group = `${app.ns.name}.example.com`;
    const serve = (v1: boolean) =>
      app.ns.apply(
        definition(group, [
          { name: 'v1', served: v1, storage: false },
          { name: 'v2', served: true, storage: true },
        ]),
      );
    const read = (version: string) =>
      app.ns.kubectl(['get', '--raw', `/apis/${group}/${version}/namespaces/${app.ns.name}/widgets/w`]);
    context.onTestFinished(async () => {
      await app.ns.remove('CustomResourceDefinition', `widgets.${group}`);
    });
    await serve(true);
    await app.ok('install');
    await serve(false);
    await eventually(async () => expect((await read('v1')).code).toBe(1));
    expect((await read('v2')).code).toBe(0);
    expect(told((await app.ok('update -p ON=false')).output)).toEqual(['pruned Widget w']);
    expect((await read('v2')).code).toBe(1);
  },
);

test.concurrent.for([
  ['its steps', {}, [ifOn('operator'), ifOn('widget')]],
  ['its tasks', { when: 'params.ON' }, ['operator', 'widget']],
] as const)(
  'an operator outlasts its custom resource when %s are switched off',
  async ([, spec, steps], context) => {
    const group = '{{instance.namespace}}.example.com';
    const app = await testApp(context, {
      parameters: [on],
      apply: {
        kind: definition(group),
        operator: operatorOf(group),
        widget: widget(group, 'w', { finalizers: ['example.com/clean-up'] }),
      },
      tasks: {
        operator: ['Apply', { resources: ['operator.yaml'], ...spec }],
        widget: ['Apply', { resources: ['widget.yaml'], ...spec }],
      },
      plans: { deploy: ['kind', ...steps] },
    });
    const widgets = `widgets.${app.ns.name}.example.com`;
    context.onTestFinished(() => app.ns.remove('CustomResourceDefinition', widgets));
    await app.ok('install');
    const update = app.start('update -p ON=false');
    await update.waitFor(/Widget w: .*example.com\/clean-up/);
    const operator = () => Promise.all(['Deployment', 'RoleBinding', 'Role'].map((kind) => app.names(kind)));
    expect(await operator()).toEqual([['operator'], ['operator'], ['operator']]);
    await app.ns.patch(widgets, 'w', { metadata: { finalizers: null } });
    const { code, output } = await update.done;
    expect(code, output).toBe(0);
    await eventually(async () => expect(await operator()).toEqual([[], [], []]));
  },
);
