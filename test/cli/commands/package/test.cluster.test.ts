import { test } from 'vitest';
import { ignoreNotFound } from '../../../cluster/api.ts';
import { cliPath, ensureInitialized, kplan, startCli } from '../../../support/cli.ts';
import { testKubeconfig } from '../../../support/kubeconfig.ts';
import { requireRealPods } from '../../../support/real-pods.ts';
import { testApi } from '../../../support/test-api.ts';
import { packageWithTests } from './test-fixture.ts';

const config = (that: string) => ({ kind: 'ConfigMap', name: 'notes-instance', that });
const given = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'given' }, data: { word: 'hello' } };

async function start(folder: string, ...flags: string[]) {
  await ensureInitialized();
  return startCli(await cliPath(), ['package', 'test', folder, '--kubeconfig', testKubeconfig(), ...flags]);
}

function namespacesIn(output: string) {
  return [...new Set(output.match(/kplan-test-[\da-f]{10}/g))];
}

async function isRemoved(namespace: string) {
  const found = await testApi().get(`/api/v1/namespaces/${namespace}`).catch(ignoreNotFound);
  const role = await testApi()
    .get(`/apis/rbac.authorization.k8s.io/v1/clusterroles/${namespace}`)
    .catch(ignoreNotFound);
  return (!found || Boolean(found.metadata.deletionTimestamp)) && !role;
}

test.concurrent('a test takes a package through its life, and leaves nothing behind', async (context) => {
  const { expect } = context;
  const steps = [
    {
      install: { package: 'tests/old', parameters: { ROLE: true } },
      assert: [config('object.data.size == "2"')],
    },
    { trigger: { plan: 'check' }, assert: ['operator.version == "1.0.0"'] },
    {
      upgrade: {},
      assert: [config('object.data.version == "2.0.0"'), 'objects.exists(o, o.kind == "ClusterRole")'],
    },
    { update: { parameters: { SIZE: 7 } }, expect: { plans: ['resize'] }, assert: ['previous.SIZE == 2'] },
    { update: { parameters: { ROLE: false } }, expect: { state: 'REFUSED', error: 'ROLE' } },
    {
      trigger: { plan: 'check' },
      expect: { state: 'FAILED', error: 'too big' },
      assert: ['run.state == "FAILED"'],
    },
    { trigger: { plan: 'check', args: { LIMIT: 9 } } },
    { rollback: {}, assert: [config('object.data.size == "2"')] },
    { apply: [given] },
    { trigger: { plan: 'read' }, assert: ['outputs.read.WORD == "hello"'] },
    { trigger: { plan: 'ask' }, approve: true },
  ];
  const gone = { kind: 'ConfigMap', name: 'notes-instance', absent: true, within: '2m' };
  const folder = await packageWithTests(context, [
    { name: 'life', steps },
    { name: 'removal', steps: [{ install: {} }, { uninstall: {}, assert: [gone] }] },
  ]);
  const { code, output } = await (await start(folder, '-p', 'SIZE=2')).done;
  expect(output).toContain('2 passed, 0 failed, 0 skipped');
  expect(code).toBe(0);
  expect(await Promise.all(namespacesIn(output).map(isRemoved))).toEqual([true, true]);
});

test.concurrent('what goes otherwise than expected fails its test, with the cause', async (context) => {
  const { expect } = context;
  const install = { install: {} };
  const cases: [object[], RegExp][] = [
    [
      [install, { trigger: { plan: 'check', args: { LIMIT: 0 } } }],
      /expected COMPLETE, but it was FAILED: .*too big/,
    ],
    [
      [{ ...install, expect: { plans: ['resize'] } }],
      /expected the plans \[resize\] to run, but \[deploy\] did/,
    ],
    [[install, { trigger: { plan: 'ask' } }], /awaits approval: add approve: true/],
    [[{ install: { package: 'nowhere' }, expect: { state: 'REFUSED' } }], /there is no package nowhere/],
    [[{ apply: [{ ...given, kind: 'Namespace' }] }], /would remain after the test/],
    [[{ delete: { kind: 'Namespace', name: '{{instance.namespace}}' } }], /touches only its own namespace/],
    [[{ kill: { role: 'leader' } }], /there is no Pod with the role leader/],
    [[{ assert: ['false'], within: '1s' }], /the step's 1s ran out/],
    [[{ kill: { pod: 'a' } }, { await: { trigger: 'down' } }], /this test needs a controller/],
    [
      [
        install,
        { trigger: { plan: 'check', args: { LIMIT: 0 } }, wait: false },
        { await: { step: 'trigger' } },
      ],
      /await: expected COMPLETE, but it was FAILED: .*too big/,
    ],
    [[{ assert: [{ kind: 'Secret', name: 'x', within: '1s' }] }], /after 1s, there is no Secret x/],
  ];
  const slow = { name: 'slow', timeout: '1s', steps: [install, { trigger: { plan: 'read' } }] };
  const folder = await packageWithTests(context, [
    ...cases.map(([steps], index) => ({ name: `case ${index}`, steps })),
    slow,
  ]);
  const result = await (await start(folder, '-o', 'json')).done;
  const messages = [...cases.map(([, message]) => message), /the test's 1s ran out/];
  expect(result.json().tests).toMatchObject(
    messages.map((message) => ({ state: 'FAILED', message: expect.stringMatching(message) })),
  );
  expect(result.code).toBe(1);
  expect(await Promise.all(namespacesIn(result.output).map(isRemoved))).toEqual(
    // The test that needs a controller makes no namespace.
    messages.slice(1).map(() => true),
  );
});

test.concurrent(
  'a test runs commands, breaks things in the middle of a run, and leaks no secret',
  async (context) => {
    const { expect } = context;
    await requireRealPods(context);
    const container = { name: 'main', image: 'busybox:1.35', command: ['sleep', '3600'] };
    const pod = (name: string, spec: object) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, labels: { app: 'notes-instance' } },
      spec: { terminationGracePeriodSeconds: 600, containers: [container], ...spec },
    });
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'key' },
      stringData: { key: 'hunter22' },
    };
    const first = { selector: { app: '{{instance.name}}' }, limit: 1 };
    const steps = [
      { apply: [secret, pod('a', {}), pod('b', { nodeSelector: { no: 'node' } })] },
      { install: {} },
      { trigger: { plan: 'read' }, wait: false, assert: ['run.plan == "read"'] },
      {
        name: 'asked',
        exec: { ...first, command: ['sh', '-c', 'cat; hostname >&2; exit 3'], stdin: '{{params.TAG}}' },
        within: '5m',
        expect: { exitCode: 3, output: 'latest' },
        assert: ['stderr.trim() == pod.metadata.name'],
        outputs: { POD: 'stderr.trim()' },
      },
      { delete: { pod: '{{outputs.asked.POD}}' } },
      { assert: [{ kind: 'Pod', name: 'a', that: 'object.metadata.deletionGracePeriodSeconds == 600' }] },
      { delete: { kind: 'ConfigMap', name: '{{instance.name}}' } },
      { apply: [given], assert: [{ kind: 'ConfigMap', name: 'notes-instance', absent: true }] },
      { await: { step: 'trigger' }, expect: { plans: ['read'] }, assert: ['outputs.read.WORD == "hello"'] },
      {
        kill: first,
        assert: ['pod.metadata.name == "a"', { kind: 'Pod', that: 'object.metadata.name == "b"' }],
      },
      { apply: [pod('c', { terminationGracePeriodSeconds: 0 })] },
      { exec: { pod: 'c', command: ['true'] }, within: '5m' },
      { name: 'last', exec: { pod: 'c', command: ['sh', '-c', 'echo it is hunter22; exit 1'] } },
    ];
    const { code, output } = await (
      await start(await packageWithTests(context, [{ name: 'faults', steps }]))
    ).done;
    expect(output).toMatch(/last: Pod c: expected exit code 0, but it was 1\n +│ it is \[redacted\]\n/);
    expect(code).toBe(1);
  },
);

test.concurrent('Ctrl-C removes the namespace and what lies outside it', async (context) => {
  const { expect } = context;
  const steps = [{ install: { parameters: { ROLE: true } } }, { trigger: { plan: 'read' } }];
  const folder = await packageWithTests(context, [
    { name: 'waits', steps },
    { name: 'next', steps },
  ]);
  const cli = await start(folder, '--verbose');
  context.onTestFinished(() => cli.kill());
  await cli.waitFor(/read {2}started/);
  const [namespace] = namespacesIn(cli.output());
  expect(await isRemoved(namespace!)).toBe(false);
  cli.kill('SIGINT');
  const { code, output } = await cli.done;
  expect(output).toContain('trigger: interrupted');
  expect(output).toMatch(/SKIPPED .*next {2}interrupted/);
  expect([code, await isRemoved(namespace!)]).toEqual([4, true]);
});

test.concurrent('the current context is never used unasked', async (context) => {
  const { expect } = context;
  const folder = await packageWithTests(context, [{ name: 'installs', steps: [{ install: {} }] }]);
  const { code, output } = await kplan(['package', 'test', folder], {
    env: { KUBECONFIG: testKubeconfig() },
  });
  expect([code, namespacesIn(output)]).toEqual([2, []]);
});
