import { once } from 'node:events';
import { chmod, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { refuseLeaks } from '../../../engine/helm/leaks.ts';
import { checkedHelm, findHelm } from '../../../engine/helm/program.ts';
import { secretTextsOf } from '../../../engine/helm/secret-texts.ts';
import type { JsonObject } from '../../../engine/util/json.ts';
import { HELM_VERSIONS } from '../../cluster/programs.ts';
import { writePackage } from '../../support/package-folder.ts';
import { failureOf } from '../kube/client.ts';
import {
  chartYaml,
  configMap,
  definition,
  helmEnv,
  MAJORS,
  objectIn,
  render,
  requestFor,
  secret,
} from './charts.ts';

async function scriptNamedHelm(context, body: string) {
  const folder = await writePackage(context, { helm: `#!/bin/sh\n${body}\n` });
  await chmod(join(folder, 'helm'), 0o755);
  return folder;
}

describe.each(MAJORS)('Helm %i', (major) => {
  test('renders the release, the values, subcharts, CRDs, hooks and notes', async () => {
    const release = 'release: "{{ .Release.Revision }} {{ .Release.IsUpgrade }} {{ .Release.IsInstall }}"';
    const text = 'yes\n\u0085\u2028 "é" \\ 😀';
    const rendering = await render(
      {
        'Chart.yaml': chartYaml('app', 'dependencies: [{name: sub}, {name: idle, condition: idle.enabled}]'),
        'crds/two.yaml': `${definition('a.test', 'One')}\n---# comment\n${definition('a.test', 'Two')}`,
        'templates/main.yaml': configMap(
          'main',
          release,
          'text: {{ .Values.text | b64enc }}',
          'kube: {{ .Capabilities.KubeVersion.Version }}',
          'host: "{{ getHostByName "localhost" }}"',
          'twice: first',
          'twice: last',
          'loose: "not\nindented"',
        ),
        'templates/hook.yaml':
          '{apiVersion: v1, kind: Pod, metadata: {name: t, annotations: {helm.sh/hook: test}}}',
        'templates/NOTES.txt':
          'Revision {{ .Release.Revision }} is in {{ .Release.Namespace }}.{{ .Values.none }}\n',
        'charts/sub/Chart.yaml': chartYaml('sub'),
        'charts/sub/crds/three.yaml': definition('a.test', 'Three'),
        'charts/sub/templates/a/b/c/deep.yaml': configMap('deep', release),
        'charts/idle/Chart.yaml': chartYaml('idle'),
        'charts/idle/crds/four.yaml': definition('a.test', 'Four'),
      },
      { revision: 7, isUpgrade: true, values: { text, idle: { enabled: false } } },
      { env: await helmEnv(major), kubernetesVersion: 'v1.31.2' },
    );
    expect(objectIn(rendering, 'main').data).toEqual({
      release: '7 true false',
      text: Buffer.from(text).toString('base64'),
      kube: 'v1.31.2',
      host: '',
      twice: 'last',
      loose: 'not indented',
    });
    expect(objectIn(rendering, 'deep').data.release).toBe('7 true false');
    expect(rendering.objects).toHaveLength(2);
    expect(rendering.crds.map(({ object }) => object.metadata.name)).toEqual(
      ['ones', 'twos', 'threes'].map((plural) => `${plural}.a.test`),
    );
    expect(rendering.hooks).toMatchObject([{ source: 'app/templates/hook.yaml', events: ['test'] }]);
    expect(rendering.notes).toBe('Revision 7 is in shop.');
  });

  test('checks values against the schema, but reads no file or URL that it names', async (context) => {
    let requests = 0;
    const server = createServer((_request, response) => response.end(String(!(requests += 1))));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    context.onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const folder = await writePackage(context, { 'never.json': '{"type": "null"}' });
    const schema = JSON.stringify({
      $schema: `${url}/draft`,
      $id: `${url}/values.json`,
      definitions: { port: { type: 'integer' } },
      properties: {
        port: { $ref: 'values.json#/definitions/port' },
        remote: { $ref: 'other.json' },
        local: { $ref: `file://${folder}/never.json` },
      },
    });
    const files = { 'charts/sub/Chart.yaml': chartYaml('sub'), 'charts/sub/values.schema.json': schema };
    const values = { sub: { port: 'eighty', remote: 1, local: 1 } };
    const { message } = await failureOf(render(files, { values }, { env: await helmEnv(major) }));
    expect(message).toMatch(/port.*integer/);
    expect(message).not.toMatch(/remote|local/);
    expect(requests).toBe(0);
  });

  test("a failure is told in Helm's words, with no value", async () => {
    const files = {
      'templates/a.yaml': '\n{{ fail (printf "bad %s" (toJson .Values | cat (b64enc .Values.dsn))) }}',
    };
    const values = { dsn: 'hunter2-dsn', password: 'abc' };
    const { message } = await failureOf(render(files, { values }, { env: await helmEnv(major) }));
    expect(message).toBe(
      'chart app 1.0.0 cannot be rendered: execution error at (app/templates/a.yaml:2:3): ' +
        'bad [redacted] {"dsn":"[redacted]","password":"[redacted]"}',
    );
  });
});

test('Helm gets no value in its arguments or files, and none of our environment', async (context) => {
  const { KPLAN_HELM } = await helmEnv();
  const record = '{ pwd; echo "$@"; env; find . -type f -exec gzip -cdf {} +; } >"$(dirname "$0")/seen"';
  const folder = await scriptNamedHelm(context, `${KPLAN_HELM} "$@" && ${record}`);
  const files = { 'templates/a.yaml': secret('a', 'password: {{ .Values.password }}') };
  const rendering = await render(files, { values: { password: 'hunter2' } }, { env: { PATH: folder } });
  expect(objectIn(rendering, 'a').stringData.password).toBe('hunter2');
  const seen = await readFile(join(folder, 'seen'), 'latin1');
  expect(seen).toContain('HELM_NO_PLUGINS=1');
  expect(seen).toContain('.Values.password');
  expect(seen).not.toMatch(/hunter2|KPLAN_TEST/);
  expect(existsSync(seen.split('\n', 1)[0]!)).toBe(false);
});

const FOR_EVER = '{{ $all := until 10000 }}{{ range $all }}{{ range $all }}{{ range $all }}';
test.each([
  [`${FOR_EVER}{{ end }}{{ end }}{{ end }}`, { seconds: 0.3 }, 'takes more than 0.3 s'],
  [
    `${FOR_EVER}{{ repeat 100000 "x" }}{{ end }}{{ end }}{{ end }}`,
    { memoryBytes: 2 ** 27 },
    '128 MiB of memory',
  ],
  [configMap('a', 'text: {{ repeat 1100000 "x" }}'), { outputBytes: 2 ** 20 }, 'yields more than 1 MiB'],
])('a chart is stopped at a limit: %#', async (template, limits, words) => {
  await expect(render({ 'templates/a.yaml': template }, {}, { limits })).rejects.toThrow(words);
});

test.each(['charts/sub.tgz', 'charts/sub/../../values.schema.json', 'charts\\sub\\values.schema.json'])(
  'a stored chart cannot hide a schema in %s',
  async (path) => {
    await expect(render({ [path]: '{}' })).rejects.toThrow('it is not embedded as kplan does it');
  },
);

describe('finding Helm', () => {
  test.each([
    [{ PATH: '/nowhere' }, /helm is not on PATH\. Install Helm 3\.13 or newer .*KPLAN_HELM/],
    [{ KPLAN_HELM: '/nowhere/helm' }, /KPLAN_HELM is \/nowhere\/helm, which is not a program/],
  ])('says what to do without it', (env, words) => {
    expect(() => findHelm(env)).toThrow(words);
  });

  test('one that is too old is named as the cause of a failure', async (context) => {
    const PATH = await scriptNamedHelm(context, '[ "$1" = version ] && echo v3.12.3+g3a31588');
    await expect(render({}, {}, { env: { PATH } })).rejects.toThrow('is Helm 3.12, which is too old');
  });

  test('a program that is not Helm is refused', async (context) => {
    const PATH = await scriptNamedHelm(context, 'echo hello');
    await expect(checkedHelm({ PATH })).rejects.toThrow('is not Helm');
  });

  test("the controller's image has the Helm that is tested", () => {
    expect(readFileSync('Dockerfile', 'utf8')).toContain(`ARG HELM_VERSION=${HELM_VERSIONS[4]}\n`);
  });
});

describe('secret parameters', () => {
  const given = (password: string) => ({ values: { password }, secrets: { PASSWORD: password } });

  test('one outside a Secret is refused', async () => {
    const files = { 'templates/a.yaml': configMap('a', 'key: {{ .Values.password | b32enc }}') };
    const { message } = await failureOf(render(files, given('correct-horse-battery')));
    expect(message).toContain(
      'app/templates/a.yaml puts the secret parameter PASSWORD in ConfigMap a, at data.key',
    );
    expect(message).not.toContain('horse');
  });

  test.each<[string, string, (password: string) => object]>([
    ['as it is', 'ConfigMap', (password) => ({ data: { key: password } })],
    ['as a key', 'ConfigMap', (password) => ({ data: { [password]: 'x' } })],
    ['in base64 twice', 'ConfigMap', (password) => ({ data: { key: btoa(btoa(`user:${password}`)) } })],
    ['in capitals', 'ConfigMap', (password) => ({ data: { key: password.toUpperCase() } })],
    [
      "in a Secret's annotation",
      'Secret',
      (password) => ({ metadata: { name: 'a', annotations: { password } } }),
    ],
  ])('it is found %s', async (_name, kind, fieldsWith) => {
    const yielded = async ({ password }: JsonObject) => {
      const object = { apiVersion: 'v1', kind, metadata: { name: 'a' }, ...fieldsWith(password as string) };
      return { crds: [], hooks: [], objects: [{ source: 'a.yaml', object }] };
    };
    const request = requestFor({}, given('correct-horse-battery'));
    const { message } = await failureOf(refuseLeaks(request, await yielded(request.values), yielded));
    expect(message).toContain('puts the secret parameter PASSWORD');
  });

  test('a password that is also a word of the chart is no leak', async () => {
    const template =
      secret('a', 'password: {{ .Values.password }}') +
      configMap('postgres', 'image: postgres', 'sum: {{ sha256sum .Values.password }}');
    const rendering = await render({ 'templates/a.yaml': template }, given('postgres'));
    expect(objectIn(rendering, 'a').stringData.password).toBe('postgres');
  });
});

test('values and the data of Secrets are masked, but not what other objects show anyway', () => {
  const object = (kind: string, data: object) => ({
    source: 'a',
    object: { apiVersion: 'v1', kind, metadata: { name: 'shop' }, ...data },
  });
  const objects = [
    object('Secret', { data: { made: btoa('made-up-at-random') }, stringData: { user: 'shop' } }),
    object('ConfigMap', { data: { host: 'db.example', password: 'in-the-open' } }),
  ];
  const values = { host: 'db.example', password: 'in-the-open', licence: 'ABCD-1234', replicas: 3 };
  expect(secretTextsOf({ values }, { objects, hooks: [], crds: [] })).toEqual([
    'in-the-open',
    'ABCD-1234',
    'made-up-at-random',
  ]);
});
