import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkKubernetesVersion } from '../../../engine/package/kubernetes-version.ts';
import { parsePackage } from '../../../engine/package/parse.ts';
import { parseYamlDocuments } from '../../../engine/template/yaml/read.ts';
import { toYaml } from '../../../engine/template/yaml/write.ts';
import { refusal, seed } from '../template/fixture.ts';
import { configMap, findingsOf, packageFiles } from './fixture.ts';

const operator = `apiVersion: kplan.dev/v1
name: web
operatorVersion: 1.0.0
appVersion: 3.10
tasks:
  - name: app
    kind: Apply
    spec:
      resources: [app.yaml]
  - {name: nap, kind: Exec, spec: {pod: web-0, command: [sleep, 05, no]}}
  - {name: ask, kind: Approve}
  - {name: see, kind: Wait, spec: {apiVersion: v1, kind: Pod, name: web-0}}
plans:
  deploy:
    strategy: serial
    phases:
      - &main
        name: main
        steps:
          - name: app
            timeout: 2m
            tasks: [app]
  update:
    phases:
      - {<<: *main, name: again, when: true}
`;
const params = `apiVersion: kplan.dev/v1
parameters:
  - name: N
    type: integer
    default: 3
    minimum: 1
    trigger: update
  - {name: TAG, default: 1.10}
  - {name: MODE, enum: [on, off], default: off}
  - {name: PASSWORD, generate: {length: 8}}
  - {name: PORTS, type: array, items: {type: integer}, default: [1]}
rules:
`;
const files = { 'operator.yaml': operator, 'params.yaml': params, 'templates/app.yaml': configMap() };

test('where text is wanted, a scalar keeps its spelling', () => {
  const pkg = parsePackage(files);
  expect(pkg.operator.appVersion).toBe('3.10');
  expect(pkg.operator.tasks[1].spec).toMatchObject({ command: ['sleep', '05', 'no'] });
  expect(pkg.parameters).toMatchObject([
    { name: 'N' },
    { default: '1.10' },
    { enum: ['on', 'off'], default: 'off' },
    { secret: true },
    {},
  ]);
});

test('plans share phases through anchors and merge keys', () => {
  expect(parsePackage(files).operator.plans.update.phases).toEqual([
    { name: 'again', when: 'true', steps: [{ name: 'app', timeout: '2m', tasks: ['app'] }] },
  ]);
});

test('the digest depends on content and not on order', () => {
  const { digest } = parsePackage(files);
  expect(parsePackage(Object.fromEntries(Object.entries(files).toReversed())).digest).toBe(digest);
  expect(parsePackage({ ...files, 'files/x': '' }).digest).not.toBe(digest);
});

test('usesPlatform tells whether the platform must be looked up', () => {
  expect(parsePackage(files).usesPlatform).toBe(false);
  expect(parsePackage(packageFiles({ step: { when: '!platform.assignsUids' } })).usesPlatform).toBe(true);
});

test.each([
  [
    'strategy: serial',
    'strategy: paralel',
    'operator.yaml:15:15: unknown strategy paralel (did you mean parallel?)',
  ],
  ['resources:', 'resorces:', 'operator.yaml:9:7: unknown key resorces (did you mean resources?)'],
  ['kind: Apply', 'kind: apply', 'operator.yaml:7:11: unknown task kind apply (did you mean Apply?)'],
  ['tasks: [app]', 'tasks: [ap]', 'operator.yaml:22:21: unknown task ap (did you mean app?)'],
  ['tasks: [app]', 'tasks: app', 'operator.yaml:22:20: tasks must be a list, not a string'],
  ['tasks: [app]', 'tasks: []', 'operator.yaml:22:13: tasks must not be empty'],
  ['[app.yaml]', '[app.yml]', 'operator.yaml:9:19: unknown template app.yml (did you mean app.yaml?)'],
  ['name: ask', 'name: app', 'operator.yaml:11:12: duplicate task app'],
  ['  deploy:', '  install:', 'operator.yaml:13:1: plans needs deploy'],
  ['  update:', '  deploy:', 'operator.yaml:23:3: duplicate key deploy'],
  [
    'timeout: 2m',
    'timeout: 120',
    'operator.yaml:21:22: timeout must be a duration such as 90s, 15m or 1h30m',
  ],
  ['timeout: 2m', 'timeout: 0s', 'operator.yaml:21:22: timeout must be more than zero'],
  ['timeout: 2m', 'timeout: 9999999d', 'operator.yaml:21:22: timeout must be at most 3650d'],
  ['timeout: 2m', 'when:', 'operator.yaml:21:18: when is empty: it must be text'],
  [
    'timeout: 2m',
    'when: !params.X',
    'operator.yaml:21:19: a value that begins with ! is a YAML tag: put it in quotes',
  ],
  [
    'pod: web-0',
    'pod: {{item}}',
    'operator.yaml:10:41: an unquoted {{...}} is a YAML map here: put it in quotes, as "{{...}}"',
  ],
  [
    'Version: 1.0.0',
    'Version: 1.0',
    'operator.yaml:3:18: operatorVersion must be a semantic version such as 1.0.0',
  ],
  [
    'kplan.dev/v1',
    'kudo.dev/v1beta1',
    'operator.yaml:1:13: this is a KUDO package: convert it with kplan package import-kudo',
  ],
  ['Pod, name: web-0', 'Pod', 'operator.yaml:12:29: a Wait needs name or selector'],
])('operator.yaml with %j as %j', (right, wrong, message) => {
  expect(refusal(() => parsePackage({ ...files, 'operator.yaml': operator.replace(right, wrong) }))).toBe(
    message,
  );
});

test('a plan may list 400 tasks, and no more', () => {
  const listing = (count: number) => () =>
    parsePackage({
      ...files,
      'operator.yaml': operator.replace('[app]', `[${Array(count).fill('app').join()}]`),
    });
  expect(listing(400)).not.toThrow();
  expect(refusal(listing(401))).toMatch(
    /^operator.yaml:\d+:3: the steps of plan deploy list 401 tasks, and the limit is 400/,
  );
});

test.each([
  [
    'default: 3',
    'default: 0',
    '5:14: the default does not fit: parameter N must be at least 1 (minimum), not 0',
  ],
  ['type: integer\n', 'type: interger\n', '4:11: unknown type interger (did you mean integer?)'],
  ['trigger: update', 'trigger: updat', '7:14: unknown plan updat (did you mean update?)'],
  ['name: MODE', 'name: TAG', '9:12: duplicate parameter TAG'],
  ['default: 1.10', 'default: 1, maximum: 2', '8:38: maximum does not apply to a string'],
  ['default: 1.10', 'pattern: "("', '8:26: invalid pattern ('],
  ['default: 1.10', 'default: [a]', '8:17: the type is string unless declared'],
  ['{length: 8}', '{}, default: x', '10:45: a generated parameter cannot have a default'],
  ['{type: integer}', '{type: intger}', '11:46: unknown type intger (did you mean integer?)'],
  ['{type: integer}', '{minimun: 1}', '11:40: unknown key minimun (did you mean minimum?)'],
  [
    'items: {type: integer}',
    'additionalProperties: {tpye: string}',
    '11:55: unknown key tpye (did you mean type?)',
  ],
  ['rules:', '---\nrules: []', '13:1: params.yaml must be one YAML document'],
])('params.yaml with %j as %j', (right, wrong, message) => {
  const lines = refusal(() => parsePackage({ ...files, 'params.yaml': params.replace(right, wrong) })).split(
    '\n',
  );
  expect(lines).toEqual([expect.stringContaining(`params.yaml:${message}`)]);
});

test('a vendor suffix does not fail kubernetesVersion', async () => {
  const pkg = parsePackage(packageFiles({ operator: { kubernetesVersion: '>=1.30.0' } }));
  await expect(checkKubernetesVersion(pkg, 'v1.30.0-gke.100')).resolves.toBeUndefined();
  await expect(checkKubernetesVersion(pkg, 'v1.29.9+k3s1')).rejects.toThrow(
    'web needs Kubernetes >=1.30.0, but the cluster runs v1.29.9+k3s1',
  );
});

function slotsOf(value: unknown): [Record<string, unknown>, string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [[value, key], ...slotsOf(item)]) as [
    Record<string, unknown>,
    string,
  ][];
}

test('any value in any place gives findings, never a crash', async () => {
  const odd = fc.constantFrom(
    undefined,
    null,
    '',
    'x',
    '{{',
    'constructor',
    '__proto__',
    -1,
    1.5,
    true,
    [],
    [null],
    ['x'],
    [{}],
    {},
    { x: 1 },
  );
  const property = fc.asyncProperty(
    fc.constantFrom('operator.yaml', 'params.yaml'),
    fc.nat(),
    odd,
    fc.boolean(),
    async (name, index, value, asKey) => {
      const [document] = parseYamlDocuments(files[name], name);
      const slots = slotsOf(document);
      const [parent, key] = slots[index % slots.length];
      if (asKey && typeof value === 'string')
        Object.defineProperty(parent, value, { value: parent[key], enumerable: true });
      else parent[key] = value;
      expect(await findingsOf({ ...files, [name]: toYaml(document) })).toBeInstanceOf(Array);
    },
  );
  await fc.assert(property, { seed, numRuns: 600 });
});
