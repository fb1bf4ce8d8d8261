import { describe, expect, test } from 'vitest';
import { configMap, findingsOf, packageFiles } from '../fixture.ts';

const N = { name: 'N', type: 'integer', default: 3 };
const ON = { name: 'ON', type: 'boolean', default: false };
const PASSWORD = { name: 'PASSWORD', secret: true, generate: {} };
const assert = (that: string, message?: string) => ({
  name: 'check',
  kind: 'Assert',
  spec: { that, message },
});
const wait = {
  name: 'my-pod',
  kind: 'Wait',
  spec: { apiVersion: 'v1', kind: 'Pod', name: 'p', outputs: { IP: 'object.status.podIP' } },
};
const safePod = `
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - {name: a, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}`;
const workload = (kind: string, spec: string, pod = safePod) =>
  `apiVersion: ${kind === 'Job' ? 'batch' : 'apps'}/v1\nkind: ${kind}\nmetadata: {name: "{{instance.name}}"}\nspec:\n  ${spec}\n  template:\n    spec:${pod}\n`;
const oldBudget = 'apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: a}\n';
const widget = 'apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n';
const scale = { name: 'grow', kind: 'Scale', spec: { statefulSet: '{{instance.name}}', replicas: 5 } };
const apply = (spec: object) => ({
  tasks: [{ name: 'app', kind: 'Apply', spec: { resources: ['app.yaml'], ...spec } }, scale],
});

describe.each([
  [
    'a name in a branch not taken',
    { app: `${configMap()}{{#if false}}{{params.X}}{{/if}}` },
    /^error templates\/app.yaml:5:16: unknown parameter X/,
  ],
  [
    'a name in a spec',
    { tasks: [assert('true', 'at {{instance.nmae}}')] },
    /^error operator.yaml:14:21: instance has no nmae/,
  ],
  [
    'a name in CEL',
    { parameters: [N], step: { when: 'params.N > 1 && params.M > 1' } },
    /^error operator.yaml:\d+:35: unknown parameter M/,
  ],
  [
    'a name in a rule',
    { rules: [{ that: 'parms.N > 1' }] },
    /^error params.yaml:3:11: unknown name parms \(did you mean params\?\)/,
  ],
  ['object outside Wait', { step: { when: 'object.x' } }, /^error .* unknown name object/],
  ['CEL syntax', { tasks: [assert('1 +')] }, /^error operator.yaml:13:\d+: invalid CEL/],
  [
    'a number against a string',
    { parameters: [N], step: { when: 'params.N == "3"' } },
    /^error .* cannot compare a string with a number/,
  ],
  [
    'a condition that is no boolean',
    { parameters: [N], step: { when: 'params.N' } },
    /^error .* must give true or false/,
  ],
  [
    'item with no loop',
    { app: configMap('{a: "{{item}}"}') },
    /^error .*4:14: item has a value only under forEach/,
  ],
  ['run.failed outside finally', { step: { when: 'run.failed' } }, /^error .* only in finally/],
  [
    'an output of a task with none',
    { tasks: [assert('outputs.app.X == "a"')] },
    /^error .* task app has no output X: it applies no Job/,
  ],
  [
    'a misspelt output',
    { tasks: [wait, assert('outputs["my-pod"].IP == ""', '{{outputs.my-pod.PI}}')] },
    /^error .* has no output PI \(did you mean IP\?\)/,
  ],
  [
    'a hyphen in CEL',
    { tasks: [wait, assert('outputs.my-pod.IP == ""', '{{outputs.my-pod.IP}}')] },
    /^error .* write outputs\["my-pod"\]/,
  ],
  [
    'a secret in a ConfigMap',
    { parameters: [PASSWORD], app: configMap('{a: "{{params.PASSWORD}}"}') },
    /^error .*4:12: a secret is rendered into data.a of a ConfigMap/,
  ],
  [
    'a secret deep in branches not taken',
    {
      parameters: [PASSWORD, ON],
      app: configMap(
        '\n{{#if params.ON}}\n{{#each (list)}}\n{{#if true}}\n{{else}}\n  a: {{params.PASSWORD}}\n{{/if}}\n{{/each}}\n{{/if}}',
      ),
    },
    /^error .*9:6: a secret is rendered/,
  ],
  [
    'a secret in a command',
    {
      parameters: [PASSWORD],
      tasks: [{ name: 'x', kind: 'Exec', spec: { pod: 'p', command: ['a', '-p{{params.PASSWORD}}'] } }],
    },
    /^error operator.yaml:16:13: a secret may go only/,
  ],
  ['broken YAML', { app: configMap('a: b: c') }, /^error templates\/app.yaml:4:7: invalid YAML/],
  ['an object with no kind', { app: 'apiVersion: v1\nmetadata: {name: a}' }, /^error .* has no kind/],
  ['an expression that always fails', { app: configMap('{a: "{{div 1 0}}"}') }, /^error .* division by zero/],
  [
    'a removed API',
    { app: oldBudget },
    /^error .*1:1: policy\/v1beta1 PodDisruptionBudget was removed in Kubernetes 1.25: use policy\/v1/,
  ],
  [
    'a bad version range',
    { operator: { kubernetesVersion: 'new' } },
    /^error .* kubernetesVersion must be a range/,
  ],
  [
    'a Job that is not waited for',
    { app: workload('Job', ''), operator: apply({ wait: false }), step: { tasks: ['app', 'grow'] } },
    /^error .* wait: false is not for Jobs/,
  ],
])('%s', (_name, parts, expected) => {
  test.each([true, false])('is the one error, with warnings %s', async (warnings) => {
    expect(await findingsOf(packageFiles(parts), { warnings })).toEqual([expect.stringMatching(expected)]);
  });
});

test.each([
  [
    'a secret that goes into a Secret only when the kind is Secret',
    {
      parameters: [PASSWORD, ON],
      app: 'apiVersion: v1\nkind: {{ternary params.ON "Secret" "ConfigMap"}}\nmetadata: {name: a}\n{{#if params.ON}}\nstringData: {a: {{params.PASSWORD}} }\n{{/if}}',
    },
    /a secret is rendered/,
  ],
  [
    'a value in typographic quotes',
    { app: configMap('\n  a: “{{instance.name}}”') },
    /5:6: typographic quotes/,
  ],
  ['an unused parameter', { parameters: [N] }, /params.yaml:3:11: unused parameter N/],
  ['an unused task', { tasks: [assert('true')], step: { tasks: ['app'] } }, /unused task check/],
  ['an unused output', { tasks: [wait] }, /unused output IP of task my-pod/],
  [
    'an unused template',
    { files: { 'templates/old.yaml': configMap() } },
    /templates\/old.yaml:1:1: unused template/,
  ],
  ['an unused partial', { files: { 'templates/_old.yaml': '' } }, /unused partial old/],
  ['an unused file', { files: { 'files/old.sh': '' } }, /unused file old.sh/],
  [
    'a file with CRLF',
    { app: configMap('{a: {{file "a.ini"}} }'), files: { 'files/a.ini': 'a\r\n' } },
    /Windows line ends/,
  ],
  [
    'a removed API in a branch not taken',
    { parameters: [ON], app: `{{#if params.ON}}\n${oldBudget}{{/if}}` },
    /2:1: policy\/v1beta1/,
  ],
  [
    'a removed API for old clusters',
    { app: oldBudget, operator: { kubernetesVersion: '<1.25' } },
    /was removed/,
  ],
  [
    'broken YAML in a branch not taken',
    { parameters: [ON], app: `${configMap()}{{#if params.ON}}\na: b: c\n{{/if}}` },
    /6:4: invalid YAML/,
  ],
  [
    'a failure that other values mend',
    { parameters: [N], app: configMap('{a: "{{div 1 (sub params.N 3)}}"}') },
    /with the default values: div/,
  ],
  [
    'an Apply that undoes a Scale',
    { app: workload('StatefulSet', 'replicas: 3'), tasks: [scale] },
    /5:3: Apply task app would undo what Scale task grow does/,
  ],
  [
    'a Job that restarts in place',
    { app: workload('Job', '', `${safePod}\n      restartPolicy: OnFailure`) },
    /11:7: .* logs are lost/,
  ],
  ['a Job with a deadline', { app: workload('Job', 'activeDeadlineSeconds: 9') }, /logs are lost/],
  [
    'a pod with no security context',
    { app: workload('Deployment', '', ' {containers: [{name: a}]}') },
    /7:5: .* restricted .* runAsNonRoot: true; allowPrivilegeEscalation: false; capab.*; seccomp/,
  ],
  [
    'a host path',
    { app: workload('Deployment', '', `${safePod}\n      volumes: [{name: a, hostPath: {path: /}}]`) },
    /asks for no hostPath or other node-level volume$/,
  ],
  [
    'a kind with no health rule',
    { app: widget },
    /health: \[\{apiVersion: example.com\/v1, kind: Widget, healthy: CEL\}\]/,
  ],
  [
    'a number where Kubernetes wants text',
    { parameters: [N], app: configMap('{a: {{params.N}} }') },
    /data.a must be a string, not a number/,
  ],
])('%s is a warning', async (_name, parts, expected) => {
  const findings = await findingsOf(packageFiles(parts));
  expect(findings).toEqual([expect.stringMatching(expected)]);
  expect(findings[0]).toMatch(/^warning /);
});

test.each([
  [
    'a required parameter as a name',
    {
      parameters: [{ name: 'NAME' }, { name: 'M', type: 'map' }],
      app: configMap('{a: "{{params.M.a.b}}{{int params.NAME}}"}'),
    },
  ],
  [
    'required on an optional parameter',
    { parameters: [{ name: 'X', required: false }], app: configMap('{a: {{required params.X "set X"}} }') },
  ],
  [
    'a comparison with an unset parameter',
    { parameters: [{ name: 'X', type: 'integer', required: false }], step: { when: 'params.X > 1' } },
  ],
  [
    'a merge of a required map',
    { parameters: [{ name: 'M', type: 'map' }], app: configMap('\n  <<: {{params.M}}') },
  ],
  [
    'metadata that is a required map',
    { parameters: [{ name: 'M', type: 'map' }], app: 'apiVersion: v1\nkind: Secret\nmetadata: {{params.M}}' },
  ],
  ['an object that item gives', { step: { forEach: '[]' }, app: '<<: {{item}}\ndata: {}' }],
  [
    'fields of item',
    { step: { forEach: '[{"n": 1}]', when: 'item.n > 0' }, app: configMap('{a: "{{add item.n 1}}"}') },
  ],
  [
    'a secret in a Secret',
    {
      parameters: [PASSWORD],
      app: 'apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: {{params.PASSWORD}} }',
    },
  ],
  [
    'a secret on stdin',
    {
      parameters: [PASSWORD],
      tasks: [{ name: 'x', kind: 'Exec', spec: { pod: 'p', command: ['a'], stdin: '{{params.PASSWORD}}' } }],
    },
  ],
  [
    'branches that exclude each other',
    {
      parameters: [ON],
      app: configMap('\n{{#if params.ON}}\n  a: b\n{{/if}}\n{{#unless params.ON}}\n  a: c\n{{/unless}}'),
    },
  ],
  ["a Job's outputs", { app: workload('Job', ''), tasks: [assert('outputs.app.OK == "yes"')] }],
  [
    'a Scale with preserved replicas',
    {
      app: workload('StatefulSet', 'replicas: 3'),
      operator: apply({ preserve: ['spec.replicas'] }),
      step: { tasks: ['app', 'grow'] },
    },
  ],
  [
    'a kind with a health rule',
    {
      app: widget,
      operator: { health: [{ apiVersion: 'example.com/v1', kind: 'Widget', healthy: 'object.status.ok' }] },
    },
  ],
])('%s gives no finding', async (_name, parts) => expect(await findingsOf(packageFiles(parts))).toEqual([]));

test('mistakes in different files are all reported at once', async () => {
  const app = configMap('{a: "{{params.X}}", b: "{{params.PASSWORD}}", c: "{{uper 1}}"}');
  const files = packageFiles({
    app,
    parameters: [PASSWORD, N],
    step: { tasks: ['app', 'gone'], when: '1 +', retires: 1 },
  });
  expect(
    (await findingsOf(files)).map((finding) =>
      finding
        .replace(/:\d+:\d+:/, '')
        .split(' ')
        .slice(0, 4)
        .join(' '),
    ),
  ).toEqual([
    'error operator.yaml unknown task',
    'error operator.yaml invalid CEL:',
    'error operator.yaml unknown key',
    'warning params.yaml unused parameter',
    'error templates/app.yaml unknown parameter',
    'error templates/app.yaml a secret',
    'error templates/app.yaml unknown helper',
  ]);
});
