import { expect, test } from 'vitest';
import { restrictedDemands } from '../../../../engine/package/verify/restricted.ts';
import { offlineScope, renderPlan } from '../../../../engine/package/offline-scope.ts';
import { applyTask, convert, HEAD, kudoOperator } from './convert.ts';

const templates = {
  't.yaml': HEAD,
  'pods.yaml': 'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\n',
};
const toggle = { name: 'extra', kind: 'Toggle', spec: { parameter: 'EXTRA-ON', resources: ['t.yaml'] } };
const plan = (...steps: string[][]) => ({
  phases: [{ name: 'main', steps: steps.map((tasks, at) => ({ name: `step${at}`, tasks })) }],
});

test.each([
  ['false', true, false],
  ['0', 'T', 'False'],
])('a Toggle whose parameter defaults to %s applies for %j and not for %j', (value, on, off) => {
  const parameters = [{ name: 'EXTRA-ON', default: value }];
  const pkg = convert({ operator: kudoOperator([toggle]), parameters, templates }).parsed();
  const applied = (given: string | boolean) =>
    renderPlan(pkg, offlineScope(pkg, { params: { 'EXTRA-ON': given } })).length;
  expect([applied(on), applied(off)]).toEqual([1, 0]);
});

test.each([
  [{ done: true }, 'true'],
  [{ done: true, wantErr: true }, 'false'],
  [null, 'false'],
])('a Dummy task with %j asserts %s', (spec, that) => {
  const { parsed } = convert({ operator: kudoOperator([{ name: 'a', kind: 'Dummy', spec }]), templates });
  expect(parsed().operator.tasks).toMatchObject([{ kind: 'Assert', spec: { that } }]);
});

test("KUDO's default of parallel is written out, and the not-allowed plan goes with its task", () => {
  const tasks = [applyTask('a', 't.yaml'), { name: 'never', kind: 'Dummy' }];
  const more = {
    plans: { deploy: plan(['a'], ['a']), 'not-allowed': plan(['never']) },
    kubernetesVersion: 'v1.16.0',
  };
  const { operator } = convert({ operator: kudoOperator(tasks, more), templates }).parsed();
  expect(Object.keys(operator.plans)).toEqual(['deploy']);
  expect(operator).toMatchObject({
    kubernetesVersion: '>=1.16.0',
    tasks: [{ name: 'a' }],
    plans: { deploy: { phases: [{ strategy: 'parallel' }] } },
  });
});

test('pods do not wait for ever for what a later task of their step applies', () => {
  const tasks = [applyTask('pods', 'pods.yaml'), applyTask('config', 't.yaml'), toggle];
  const plans = { deploy: plan(['pods', 'config'], ['config', 'pods'], ['pods', 'extra']) };
  const parameters = [{ name: 'EXTRA-ON', default: 'true' }];
  const { parsed, problems } = convert({ operator: kudoOperator(tasks, { plans }), templates, parameters });
  const { operator } = parsed();
  expect(operator.plans.deploy!.phases[0]!.steps.map((step) => step.tasks)).toEqual([
    ['step0-all'],
    ['config', 'pods'],
    ['pods', 'extra'],
  ]);
  expect(operator.tasks.at(-1)).toEqual(applyTask('step0-all', 'pods.yaml', 't.yaml'));
  expect(problems).toEqual([expect.stringMatching(/^operator.yaml:\d+: these tasks now run in order/)]);
});

test('.StepName follows the plan, and is reported where the plan does not settle it', () => {
  const named = { 't.yaml': `${HEAD}step: {{ .StepName }}\n`, 'other.yaml': HEAD };
  const tasks = [applyTask('a', 't.yaml'), applyTask('b', 'other.yaml')];
  const withPlans = (plans: object) =>
    convert({ operator: kudoOperator(tasks, { plans }), templates: named });
  const { render } = withPlans({ deploy: plan(['a']), backup: plan(['b'], ['a']) });
  expect(['deploy', 'backup'].map((name) => render('t.yaml', { plan: name })[0].step)).toEqual([
    'step0',
    'step1',
  ]);
  expect(withPlans({ deploy: plan(['a'], ['a']) }).problems).toEqual([
    expect.stringMatching(/^t.yaml:4: .*more than one .StepName/),
  ]);
});

test('a template whose name would make it a partial is renamed', () => {
  const { parsed } = convert({ templates: { '_a.yaml': HEAD, 'a.yaml': `${HEAD}b: 1\n` } });
  expect(parsed().operator.tasks).toEqual([applyTask('app', 'a.yaml', 'a-2.yaml')]);
});

const pipe = {
  name: 'keys',
  kind: 'Pipe',
  spec: { pod: 'pod.yaml', pipe: [{ file: '/out/k', kind: 'Secret', key: 'tlsKey' }] },
};

test("a Pipe task's Job keeps the pod's account, which may patch its own objects and nothing else", () => {
  const pod = `apiVersion: v1
kind: Pod
spec:
    serviceAccountName: {{ .Name }}-maker
    restartPolicy: OnFailure
    volumes: [{name: out, emptyDir: {}}]
    initContainers:
    - volumeMounts: [{name: out, mountPath: /out}]
`;
  const objects = convert({ operator: kudoOperator([pipe]), templates: { 'pod.yaml': pod } }).render(
    'keys.yaml',
  );
  expect(objects).toMatchObject([
    { kind: 'Secret', metadata: { name: 'demo-keys-tlskey' } },
    {
      kind: 'Role',
      rules: [{ resources: ['secrets'], resourceNames: ['demo-keys-tlskey'], verbs: ['patch'] }],
    },
    { kind: 'RoleBinding', subjects: [{ name: 'demo-maker', namespace: 'ns' }] },
    {
      kind: 'Job',
      spec: { template: { spec: { serviceAccountName: 'demo-maker', restartPolicy: 'Never' } } },
    },
  ]);
});

test.each([
  ['in the pod', 'runAsNonRoot: true, runAsUser: 1000', '', undefined],
  ['in its container', '', 'runAsNonRoot: true, runAsUser: 1000', 1000],
  ['by its image', 'runAsNonRoot: true', '', 65534],
])(
  'a restricted Pipe pod with its user named %s gives a restricted Job',
  (_name, ofPod, ofContainer, user) => {
    const pod = `spec:
  securityContext: {${ofPod}}
  volumes: [{name: out, emptyDir: {}}]
  initContainers:
    - volumeMounts: [{name: out, mountPath: /out}]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, ${ofContainer}}
`;
    const { render } = convert({ operator: kudoOperator([pipe]), templates: { 'pod.yaml': pod } });
    const specOn = (assignsUids: boolean) =>
      render('keys.yaml', { platform: { assignsUids } }).at(-1).spec.template.spec;
    expect([false, true].flatMap((each) => restrictedDemands(specOn(each)))).toEqual([]);
    expect(specOn(false).containers[0].securityContext.runAsUser).toBe(user);
    expect(specOn(true).containers[0].securityContext.runAsUser).not.toBe(65534);
  },
);

test('a Pipe task whose pod shares no volume is reported', () => {
  const { problems, parsed } = convert({
    operator: kudoOperator([pipe]),
    templates: { 'pod.yaml': 'spec:\n  a: 1\n' },
  });
  expect(problems).toEqual([expect.stringMatching(/^operator.yaml:\d+: task keys: .*mounts an emptyDir/)]);
  expect(parsed).toThrow(/Unconverted/);
});

test('a Job that no task deletes is warned of, since it now runs each time', () => {
  const jobs = { 'job.yaml': 'apiVersion: batch/v1\nkind: Job\nmetadata: {name: a}\n' };
  const tasks = [applyTask('run', 'job.yaml'), { ...applyTask('tidy', 'job.yaml'), kind: 'Delete' }];
  expect(convert({ templates: jobs }).problems).toEqual([
    expect.stringMatching(/^job.yaml:2: this Job now runs in every run/),
  ]);
  expect(convert({ templates: jobs, operator: kudoOperator(tasks) }).problems).toEqual([]);
});
