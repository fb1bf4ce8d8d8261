// The data and the actions of kplan ui on the real cluster, as its pages ask for them.
import { readFile, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { ensureHelm } from '../../cluster/programs.ts';
import { COMPLETE, instance as instanceOf, served } from '../../engine/controller/tenant.ts';
import { phaseOf, testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { configMap, grant, job, secret, workload, yaml } from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';
import { writePackage } from '../../support/package-folder.ts';
import { startProcess } from '../../support/process.ts';
import { startUi } from '../../support/ui.ts';

const instance = 'app-instance';
const [FIRST, SECOND, ARGUMENT] = ['first-password-1', "second 'password' 2", 'secret-argument-3'];
const fromSecret = {
  env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'login', key: 'password' } } }],
};

test.concurrent('an Instance is shown and changed, and no secret reaches the page', async (context) => {
  const app = await testApp(context, {
    parameters: [
      { name: 'SIZE', type: 'integer', default: 1, maximum: 5 },
      { name: 'TEXT', default: 'plain' },
      { name: 'PASSWORD', secret: true, default: FIRST },
    ],
    apply: {
      config: [
        configMap('config', { size: '{{params.SIZE}}', text: '{{params.TEXT}}' }),
        secret('login', { password: '{{params.PASSWORD}}' }),
      ],
      server: workload('StatefulSet', 'server'),
      slow: job('slow', 'echo slow; sleep 3600'),
      quick: job('quick', String.raw`printf '\033[31m<b>%s</b>\n' "$PASSWORD"`, {}, fromSecret),
    },
    plans: {
      deploy: ['config', 'server'],
      work: {
        parameters: [{ name: 'KEY', secret: true }],
        phases: [
          {
            name: 'main',
            strategy: 'parallel',
            steps: ['slow', 'quick'].map((name) => ({ name, tasks: [name] })),
          },
        ],
      },
    },
    operator: { roles: [{ statefulSet: 'server', role: "'primary'" }] },
  });
  await app.ok('install');
  const ui = await startUi(context);
  const id = { namespace: app.ns.name, instance };
  const page = ui.stream({ topic: 'instance', ...id });
  const answers: object[] = [];
  const preview = async (request: object) =>
    answers[answers.push(await ui.preview({ ...id, ...request })) - 1];

  await page.when((view) =>
    expect(view).toMatchObject({
      row: { state: 'ready', operator: 'app', version: '1.0.0' },
      hasController: false,
      parameters: { value: [{ value: '1', rules: ['at most 5'] }, { value: 'plain' }, { secret: true }] },
      objects: {
        value: [
          { kind: 'ConfigMap', health: 'healthy' },
          { kind: 'Secret', health: 'healthy' },
          { kind: 'StatefulSet', pods: [{ name: 'server-0', health: 'healthy', roles: ['primary'] }] },
        ],
      },
      drift: { value: { objects: [] } },
    }),
  );
  const installed = ui.stream({ topic: 'run', ...id, run: page.view.history[0].name });
  await installed.when(({ proof }) =>
    expect(proof.healthy.map(({ name }) => name).sort()).toEqual(['config', 'login', 'server']),
  );

  await app.ns.patch('ConfigMap', 'config', { data: { text: 'edited' } });
  await page.when(({ drift }) =>
    expect(drift.value.objects[0].lines).toContainEqual({ type: 'removed', text: '  text: edited' }),
  );

  // The command's own checks, and a change that someone makes after the diff.
  expect(await preview({ action: 'update', parameters: { SIZE: '9' } })).toMatchObject({
    status: 400,
    fields: { SIZE: expect.stringContaining('5') },
  });
  const outdated = await preview({ action: 'update', parameters: { SIZE: '3' } });
  await app.ns.patch('Instance', instance, { spec: { parameters: { SIZE: 2 } } });
  expect(await ui.confirm(outdated)).toMatchObject({ status: 409, kind: 'conflict' });
  expect((await app.instance()).spec.parameters).toEqual({ SIZE: 2 });

  const text = `it's $(not) "run"`;
  const update = await preview({ action: 'update', parameters: { TEXT: text, PASSWORD: SECOND } });
  expect(update).toMatchObject({ executesHere: true, diff: { plans: ['deploy'] } });
  expect(update.diff.changes).toContainEqual({ what: 'parameter', name: 'PASSWORD', secret: true });
  const asShellReads = (env = {}) =>
    startProcess('sh', ['-c', `kplan() { printf '%s\\n' "$@"; }; ${update.command}`], { env }).done;
  expect((await asShellReads()).stdout).toBe('');
  expect((await asShellReads({ KPLAN_VALUE_PASSWORD: SECOND })).stdout.trim().split('\n')).toEqual([
    'update',
    '--instance',
    instance,
    '-n',
    id.namespace,
    '--context',
    expect.any(String),
    '-p',
    `TEXT=${text}`,
    '-p',
    `PASSWORD=${SECOND}`,
  ]);
  const { run } = await ui.confirm(update);
  await page.when(({ history, row }) =>
    expect([history[0], row.state]).toMatchObject([{ name: run.run, state: 'COMPLETE' }, 'ready']),
  );
  expect(page.view.history[0].changes).toContainEqual({
    what: 'parameter',
    name: 'TEXT',
    secret: false,
    before: 'plain',
    after: text,
  });

  // Two clicks, each with a preview of its own, make one run. The Job that never ends does not hold back the other's log.
  const work = { action: 'trigger', plan: 'work', args: { KEY: ARGUMENT } };
  const [one, two] = [await preview(work), await preview(work)];
  expect(one.dangers.join()).toMatch(/run Job slow.*can change or delete data/);
  const results = await Promise.all([one, one, two].map(ui.confirm));
  expect(results).toEqual([results[0], results[0], results[0]]);
  expect(await app.runs('work')).toHaveLength(1);
  const working = ui.stream({ topic: 'run', ...results[0].run });
  const logs = ui.stream({ topic: 'logs', ...results[0].run });
  await logs.when(() =>
    expect(new Set(logs.events.flatMap(({ lines = [] }) => lines))).toEqual(
      new Set(['<b>[redacted]</b>', 'slow']),
    ),
  );
  await working.when((view) =>
    expect(view).toMatchObject({
      executor: 'here',
      actions: ['cancel'],
      nodes: [
        { strategy: 'parallel', children: [{ state: 'IN_PROGRESS' }, { state: 'COMPLETE' }] },
        { type: 'finalCheck' },
      ],
    }),
  );
  await ui.confirm(await preview({ action: 'cancel', ...results[0].run }));
  await working.when((view) => expect(view).toMatchObject({ state: 'CANCELLED', actions: ['resume'] }));

  const rollback = await preview({ action: 'rollback' });
  expect(rollback.dangers).not.toEqual([]);
  const back = await ui.confirm(rollback);
  await page.when(({ history }) =>
    expect(history[0]).toMatchObject({ name: back.run.run, state: 'COMPLETE' }),
  );
  expect((await app.ns.get('ConfigMap', 'config')).data).toEqual({ size: '1', text: 'plain' });

  // Someone writes a secret into the spec with kubectl.
  await app.ns.patch('Instance', instance, { spec: { parameters: { PASSWORD: ARGUMENT } } });
  await page.when(({ parameters }) => expect(parameters.value[2].source).toBe('given'));
  await preview({ action: 'update', parameters: { SIZE: '2' } });

  const sent = JSON.stringify([
    answers,
    [page, installed, working, logs].map(({ events }) => events),
    ui.server.output(),
  ]);
  for (const value of [FIRST, SECOND, ARGUMENT]) {
    expect(sent).not.toContain(value);
    expect(sent).not.toContain(Buffer.from(value).toString('base64'));
  }
});

test.concurrent(
  'Ctrl-C leaves a run to be resumed, and an approval is for what was shown',
  async (context) => {
    const app = await testApp(context, {
      tasks: { first: ['Approve', { message: 'First?' }], second: ['Approve', { message: 'Second?' }] },
      apply: { config: configMap('config') },
      plans: { deploy: ['config'], risky: ['first', 'second'] },
    });
    await app.ok('install');
    const id = { namespace: app.ns.name, instance };
    const before = await startUi(context);
    const { run } = await before.confirm(await before.preview({ action: 'trigger', ...id, plan: 'risky' }));
    await app.whenActive(/AWAITING_APPROVAL/);
    const { code, stderr } = await before.stop();
    expect([code, stderr]).toEqual([
      4,
      expect.stringContaining(`To continue: kplan plan resume --run ${run.run} --instance`),
    ]);
    expect(await app.ns.list('Lease')).toEqual([]);

    const ui = await startUi(context);
    const page = ui.stream({ topic: 'run', ...run });
    await page.when((view) =>
      expect(view).toMatchObject({ executor: 'nobody', actions: ['approve', 'cancel', 'resume'] }),
    );
    const late = await ui.preview({ action: 'approve', ...run });
    expect(late.command).toMatch(/^kplan plan approve .* && kplan plan resume /);
    await app.ok('plan approve');
    await ui.confirm(await ui.preview({ action: 'resume', ...run }));
    await page.when(({ cause }) => expect(cause.message).toContain('Second?'));
    expect(await ui.confirm(late)).toMatchObject({ kind: 'conflict' });
    expect((await app.ns.get('PlanRun', run.run)).spec.approved).toHaveLength(1);
    await ui.confirm(await ui.preview({ action: 'approve', ...run }));
    await page.when((view) => expect(view).toMatchObject({ state: 'COMPLETE', actions: [] }));
  },
);

test.concurrent('a preview and its answer are about the run that the action affects', async (context) => {
  const app = await testApp(context, {
    parameters: [{ name: 'N', type: 'integer', default: 1 }],
    gates: ['gate'],
    apply: { config: configMap('config', { n: '{{params.N}}' }) },
    tasks: { left: ['Approve', { message: 'Left?' }], right: ['Approve', { message: 'Right?' }] },
    plans: {
      deploy: ['config', { name: 'gate', tasks: ['gate'], when: 'params.N == 2' }],
      both: { phases: [phaseOf(['left', 'right'], { strategy: 'parallel' })] },
    },
  });
  await app.ok('install');
  const id = { namespace: app.ns.name, instance };
  const ui = await startUi(context, { env: { KPLAN_CLUSTER_DOMAIN: 'own.local' } });
  const act = async (request: object) => ui.confirm(await ui.preview({ ...id, ...request }));
  const page = ui.stream({ topic: 'instance', ...id });
  const ended = (run: string, state: string) =>
    page.when(({ history }) => expect(history).toContainEqual(expect.objectContaining({ name: run, state })));

  // A change that replaces a rollout does not lead to the run of that one.
  const replaced = await act({ action: 'update', parameters: { N: '2' } });
  await app.whenActive(/open-gate/);
  const change = await act({ action: 'update', parameters: { N: '3' } });
  expect(change.status).toBe(200);
  expect(change.run).not.toEqual(replaced.run);
  await page.when(({ row }) => expect(row.state).toBe('ready'));

  const { run: rollout } = await act({ action: 'update', parameters: { N: '2' } });
  await app.whenActive(/open-gate/);
  await act({ action: 'cancel', ...rollout });
  await ended(rollout.run, 'CANCELLED');

  // One approval answers both steps, so it shows both questions.
  const { run: other } = await act({ action: 'trigger', plan: 'both' });
  await eventually(async () =>
    expect((await ui.preview({ action: 'approve', ...other })).notes).toEqual([
      'Step main/left asks: Left?',
      'Step main/right asks: Right?',
    ]),
  );
  await act({ action: 'cancel', ...other });
  await ended(other.run, 'CANCELLED');
  await eventually(async () => expect((await app.instance()).status.activeRun).toBeUndefined());

  // The latest run is of another plan, but without a name it is the rollout that resumes.
  expect(await ui.preview({ action: 'resume', ...other })).toMatchObject({
    summary: `Run plan both on ${instance} again.`,
    diff: { plans: ['both'] },
  });
  const resume = await ui.preview({ action: 'resume', ...id });
  expect(resume).toMatchObject({
    summary: `Continue the rollout of ${instance}.`,
    diff: { plans: ['deploy'] },
    command: expect.stringContaining('--cluster-domain own.local'),
  });
  expect((await ui.confirm(resume)).run.run).toContain('-deploy-');
  await app.whenActive(/open-gate/);
  await ui.stop();
  await (
    await startUi(context)
  )
    .stream({ topic: 'instance', ...id })
    .when((view) => expect(view).toMatchObject({ isStalled: true, row: { state: 'progressing' } }));
});

test.concurrent(
  'a tenant sees its namespaces, and each broken state is named and recovers',
  async (context) => {
    const app = await testApp(context, {
      tasks: { ask: ['Approve', {}] },
      apply: { config: configMap('config') },
      plans: { deploy: ['config'], risky: ['ask'] },
    });
    const [{ name: namespace }, other] = [app.ns, await testNamespace(context)];
    await app.ok('install');
    const proxy = await faultProxy(context, { kubeconfig: await app.ns.kubeconfigFor('reader') });
    const ui = await startUi(context, { kubeconfig: proxy.kubeconfig });
    const list = ui.stream({ topic: 'instances' });
    const page = ui.stream({ topic: 'instance', namespace, instance });
    const bothAre = (state: string) =>
      eventually(() =>
        expect([list, page].map(({ connection }) => connection.state)).toEqual([state, state]),
      );
    await bothAre('forbidden');

    const [role, binding] = grant('reader', [
      { apiGroups: ['kplan.dev'], resources: ['*'], verbs: ['get', 'list', 'watch'] },
    ]);
    await app.ns.apply([role, binding]);
    await bothAre('live');
    await list.when(() =>
      expect([...list.rows.values()]).toMatchObject([{ name: instance, state: 'ready', version: '1.0.0' }]),
    );
    expect(list.events.find(({ scope }) => scope).scope).toEqual({
      all: false,
      namespaces: [namespace],
      note: expect.any(String),
    });
    await page.when(({ objects }) =>
      expect(objects.value).toMatchObject([{ name: 'config', health: 'unknown' }]),
    );

    // A namespace that a page names is added. Only the new row is sent.
    const subjects = [{ kind: 'ServiceAccount', name: 'reader', namespace }];
    const absent = {
      apiVersion: 'kplan.dev/v1',
      kind: 'Instance',
      metadata: { name: 'second' },
      spec: { operatorVersion: 'absent' },
    };
    await other.apply([role, { ...binding, subjects }, absent]);
    const seen = list.events.length;
    ui.stream({ topic: 'instances', namespace: other.name });
    await list.when(() => expect(list.rows.size).toBe(2));
    expect(list.events.slice(seen).flatMap(({ changed = [] }) => changed.map(({ name }) => name))).toEqual([
      'second',
    ]);

    // Only the run says that it awaits approval.
    app.start('plan trigger --name risky');
    await list.when(() =>
      expect(list.rows.get(`${namespace}/${instance}`)).toMatchObject({
        state: 'approval',
        lastRun: { plan: 'risky' },
      }),
    );

    for (const [state, fault] of [
      ['lost', 'drop'],
      ['noCrds', { status: 404 }],
    ] as const) {
      const mend = proxy.intercept(() => fault);
      proxy.resetConnections();
      await bothAre(state);
      await other.remove('Instance', 'second');
      mend();
      // What was deleted meanwhile is gone before the list is live again.
      await list.when(() => {});
      expect(list.rows.size).toBe(1);
      await bothAre('live');
    }

    // The user signs in again, which writes a new token into the kubeconfig.
    proxy.intercept(({ headers }) =>
      headers.authorization === `Bearer ${proxy.token}` ? { status: 401 } : undefined,
    );
    proxy.resetConnections();
    await bothAre('expired');
    const [old, renewed] = await Promise.all(
      [proxy.kubeconfig, await app.ns.kubeconfigFor('reader')].map(async (path) =>
        JSON.parse(await readFile(path, 'utf8')),
      ),
    );
    old.users[0].user = renewed.users[0].user;
    await writeFile(proxy.kubeconfig, JSON.stringify(old));
    await bothAre('live');
  },
);

test.concurrent('with a controller, the server only asks for the run', async (context) => {
  const tenant = await served(context, {
    gates: ['gate'],
    apply: { config: configMap('config') },
    plans: { deploy: ['config'], slow: ['gate'] },
  });
  await tenant.ns.apply(instanceOf());
  await tenant.whenReady();
  const ui = await startUi(context);
  const preview = await ui.preview({
    action: 'trigger',
    namespace: tenant.ns.name,
    instance: 'app',
    plan: 'slow',
  });
  expect(preview).toMatchObject({ executesHere: false, notes: [], dangers: [] });
  const { run } = await ui.confirm(preview);
  await ui
    .stream({ topic: 'run', ...run })
    .when((view) => expect(view).toMatchObject({ state: 'IN_PROGRESS', executor: 'elsewhere' }));
  expect((await ui.stop()).code).toBe(0);
  await tenant.ns.apply(configMap('open-gate'));
  await tenant.whenRun(run.run, COMPLETE);
});

test.concurrent("a chart's values reach the page in no diff and no log", async (context) => {
  const hook = {
    ...job('hook', 'echo it is {{ .Values.colour }}'),
    metadata: { name: 'hook', annotations: { 'helm.sh/hook': 'post-install' } },
  };
  const [ns, helm, chart] = await Promise.all([
    testNamespace(context),
    ensureHelm(),
    writePackage(context, {
      'Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
      'templates/all.yaml': yaml(configMap('config', { colour: '{{ .Values.colour }}' }), hook),
    }),
  ]);
  const env = { KPLAN_HELM: helm };
  const { code, output } = await ns.kplan(
    ['install', chart, '--instance', 'shop', '--set', 'colour=vermilion'],
    { env },
  );
  expect(code, output).toBe(0);
  await ns.patch('ConfigMap', 'config', { data: { colour: 'edited' } });
  const ui = await startUi(context, { env });
  const id = { namespace: ns.name, instance: 'shop' };
  const page = ui.stream({ topic: 'instance', ...id });
  await page.when(({ drift }) =>
    expect(drift.value.objects[0].lines).toContainEqual({
      type: 'added',
      text: expect.stringMatching(/colour.*hidden, changed/),
    }),
  );
  const [run, logs] = ['run', 'logs'].map((topic) =>
    ui.stream({ topic, ...id, run: page.view.history[0].name }),
  );
  await run.when(({ proof }) => expect(proof.jobs).toHaveLength(1));
  await logs.when(() => expect(logs.events.flatMap(({ lines = [] }) => lines)).toEqual(['it is [redacted]']));
  const preview = await ui.preview({ action: 'trigger', ...id, plan: 'deploy' });
  expect(preview.diff.objects).not.toEqual([]);
  expect(JSON.stringify([preview, page.events, run.events, logs.events])).not.toContain('vermilion');
});
