import { expect, test } from 'vitest';
import { offlineScope } from '../../../engine/package/offline-scope.ts';
import { parsePackage } from '../../../engine/package/parse.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { kplan } from '../../support/cli.ts';
import { writePackage } from '../../support/package-folder.ts';
import { configMap, findingsOf, packageFiles, parentOf, within } from './fixture.ts';

const NAME = 'manifests/crds/_a.yaml';
const listing = (text: string, files = {}) =>
  packageFiles({
    app: '',
    tasks: [{ name: 'plain', kind: 'Apply', spec: { resources: [NAME] } }],
    files: { [NAME]: text, ...files },
  });
const render = (pkg) => pkg.templates.renderObjects(NAME, offlineScope(pkg));
const objectsOf = (text: string) => render(parsePackage(listing(text)));
const errorsOf = (text: string) => findingsOf(listing(text), { warnings: false });
const pod = (container: object, spec = {}) =>
  JSON.stringify({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'p' },
    spec: { containers: [container], ...spec },
  });
const env = (...pairs: string[]) =>
  pairs.map((pair) => ({ name: pair.split('=')[0], value: pair.split('=')[1] }));
const BRACES = String.raw`{{ $labels.pod }} \{{ {{! stays }} {{params.X}} {{{`;

test('a manifest is never templated, in a folder, a child and an archive', async (context) => {
  const child = listing(configMap(`{a: '${BRACES}'}`), { 'manifests/README.md': 'Fetched by hand' });
  const folder = await writePackage(context, { ...parentOf('./child'), ...within('child', child) });
  const created = await kplan(['package', 'create', folder, '--out', `${folder}/p.tgz`]);
  expect(created.code, created.output).toBe(0);
  for (const reference of [folder, `${folder}/p.tgz`]) {
    const pkg = parsePackage((await loadPackage(reference)).files).children.get('./child')!;
    expect(render(pkg)[0].data).toEqual({ a: BRACES });
    expect(pkg.templates.names).toEqual(['app.yaml', NAME]);
  }
  expect((await kplan(['package', 'render', `${folder}/child`])).stdout).toContain(`\n# ${NAME}\n`);
});

test('each rendering gives objects of its own', () => {
  const pkg = parsePackage(listing(configMap('{a: b}')));
  render(pkg)[0].data.a = 'changed';
  expect(render(pkg)[0].data).toEqual({ a: 'b' });
});

test('a template in templates/manifests/ is still a template, and a twin of it is refused', async () => {
  const name = 'manifests/a.yaml';
  const tasks = [{ name: 'old', kind: 'Delete', spec: { resources: [name] } }];
  const files = packageFiles({
    tasks,
    files: { [`templates/${name}`]: configMap('{a: "{{operator.name}}"}') },
  });
  const pkg = parsePackage(files);
  expect(pkg.templates.renderObjects(name, offlineScope(pkg))[0].data).toEqual({ a: 'web' });
  expect(await findingsOf({ ...files, [name]: configMap() })).toEqual([
    expect.stringMatching(/^error manifests\/a.yaml:1:1: .* rename one/),
  ]);
});

test.each([
  [
    'empty documents and ---# comments',
    `---\n# none\n---# Source: a\n${configMap()}---#\n${pod({})}\n---\n`,
    ['ConfigMap app', 'Pod p'],
  ],
  ['a List', `kind: List\napiVersion: v1\nitems: [${pod({})}]`, ['Pod p']],
  ['a list from the API', 'kind: SecretList\napiVersion: v1\nitems: [{metadata: {name: s}}]', ['Secret s']],
  ['JSON with tabs', JSON.stringify(JSON.parse(pod({})), null, '\t'), ['Pod p']],
  ['a key twice with one value', `${configMap()}kind: ConfigMap\n`, ['ConfigMap app']],
  [
    'generateName on a Job',
    'apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: migrate-}',
    ['Job migrate'],
  ],
])('%s works', async (_name, text, names) => {
  expect(objectsOf(text).map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual(names);
  expect(await errorsOf(text)).toEqual([]);
});

test.each([
  [{ env: env('A=1', 'B=2', 'A=3') }, { env: env('B=2', 'A=3') }],
  [{ env: env('A=1', 'B=$(A)', 'A=1') }, { env: env('A=1', 'B=$(A)') }],
  [{ env: env('A=1', 'A=2', 'B=$(A)') }, { env: env('A=2', 'B=$(A)') }],
  [
    {
      ports: [
        { containerPort: 53 },
        { containerPort: 53, protocol: 'UDP' },
        { containerPort: 53, name: 'dns' },
      ],
    },
    {
      ports: [
        { containerPort: 53, name: 'dns' },
        { containerPort: 53, protocol: 'UDP' },
      ],
    },
  ],
])('the repeated entries of %j are merged', (container, merged) => {
  expect(objectsOf(pod(container))[0].spec.containers).toEqual([merged]);
});

test("a pod's repeated pull secrets and host aliases are merged", () => {
  const hostAliases = ['a', 'b'].map((name) => ({ ip: '192.0.2.1', hostnames: [name] }));
  const [{ spec }] = objectsOf(pod({}, { hostAliases, imagePullSecrets: [{ name: 's' }, { name: 's' }] }));
  expect(spec.hostAliases).toEqual([{ ip: '192.0.2.1', hostnames: ['a', 'b'] }]);
  expect(spec.imagePullSecrets).toEqual([{ name: 's' }]);
});

test.each([
  ['\n', '1:1: this manifest is empty'],
  [configMap('a: b: c'), '4:7: invalid YAML'],
  [configMap('{a: b, a: c}'), '4:14: duplicate key a: remove the earlier one'],
  [`${pod({})}\n${pod({})}`, '2:1: invalid YAML: put a line with --- between'],
  [`${configMap()}---\n${configMap()}`, '8:12: task plain already has ConfigMap app'],
  ['apiVersion: v1\nkind: Pod\nmetadata: {generateName: a-}', '3:12: only a Job can have generateName'],
  [pod({ env: env('A=1', 'A=$(A)2') }), 'env has A twice, .* give that one another name'],
  [
    pod({ ports: ['a', 'b'].map((name) => ({ name, containerPort: 80 })) }),
    'ports has 80/TCP twice, .* keep one entry',
  ],
])('verify says what to write in place of %j', async (text, message) => {
  expect(await errorsOf(text)).toEqual([expect.stringMatching(`^error ${NAME}:.*${message}`)]);
});

test('a manifest that is listed without its folder, or not at all, is reported', async () => {
  const tasks = [{ name: 'plain', kind: 'Apply', spec: { resources: ['a.yaml'] } }];
  expect(await findingsOf(packageFiles({ tasks, files: { 'manifests/a.yaml': configMap() } }))).toEqual([
    'warning manifests/a.yaml:1:1: unused manifest manifests/a.yaml: no task lists it',
    expect.stringContaining('(did you mean manifests/a.yaml?)'),
  ]);
});
