import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseYamlDocuments } from '../../../../engine/template/yaml/read.ts';
import { packageFiles } from '../../../engine/package/fixture.ts';
import { kplan } from '../../../support/cli.ts';
import { writePackage } from '../../../support/package-folder.ts';

const object = (kind: string, name: string, data: string) =>
  `apiVersion: v1\nkind: ${kind}\nmetadata: {name: "${name}"}\n${data}\n`;
const phases = (...steps: object[]) => [
  { name: 'main', steps: steps.map((step, index) => ({ name: `step${index}`, ...step })) },
];
const files = packageFiles({
  app: object(
    'Secret',
    '{{instance.name}}.{{instance.namespace}}',
    'stringData: {a: {{params.PASSWORD}}, b: "{{params.N}}"}',
  ),
  parameters: [
    { name: 'N', type: 'integer', default: 2, minimum: 1 },
    { name: 'PASSWORD', secret: true },
  ],
  tasks: [
    { name: 'ask', kind: 'Exec', spec: { pod: 'p', command: ['ask'], outputs: true } },
    { name: 'shard', kind: 'Apply', spec: { resources: ['shard.yaml'], when: 'item != args.SKIP' } },
  ],
  operator: {
    plans: {
      deploy: { phases: phases({ tasks: ['app'] }, { tasks: ['app'] }) },
      spread: {
        parameters: [{ name: 'SKIP', type: 'integer' }],
        phases: phases(
          { tasks: ['app'], when: 'params.N > 9' },
          { tasks: ['ask'] },
          { tasks: ['shard'], forEach: 'range(0, params.N)', when: 'outputs.ask.PORT > 0' },
        ),
      },
    },
  },
  files: {
    'templates/shard.yaml': object(
      'ConfigMap',
      'shard-{{item}}',
      'data: {port: "{{add outputs.ask.PORT item}}"}',
    ),
    'outputs.yaml': 'ask: {PORT: 80}',
  },
});

test.concurrent(
  'prints each object once, with a placeholder even for a secret that is given',
  async (context) => {
    const args = ['-p', 'N=5', '-p', 'PASSWORD=hunter2', '-n', 'shop', '--instance', 'a'];
    const { code, stdout } = await kplan(['package', 'render', await writePackage(context, files), ...args]);
    expect(code).toBe(0);
    expect(parseYamlDocuments(stdout, 'stdout')).toMatchObject([
      { metadata: { name: 'a.shop' }, stringData: { a: '<secret PASSWORD>', b: '5' } },
    ]);
  },
);

test.concurrent(
  "follows a plan's conditions and loops, with placeholders for outputs until they are given",
  async (context) => {
    const folder = await writePackage(context, files);
    const args = ['package', 'render', folder, '--plan', 'spread', '-p', 'N=3', '-p', 'SKIP=1', '-o', 'json'];
    const ports = async (more: string[]) =>
      (await kplan([...args, ...more]))
        .json()
        .items.map(({ metadata, data }) => `${metadata.name} ${data.port}`);
    expect(await ports([])).toEqual([
      'shard-0 <unknown outputs.ask.PORT>',
      'shard-2 <unknown outputs.ask.PORT>',
    ]);
    expect(await ports(['--outputs', join(folder, 'outputs.yaml')])).toEqual(['shard-0 80', 'shard-2 82']);
  },
);

test.concurrent.for([
  [['-p', 'N=0'], 'parameter N must be at least 1'],
  [['--plan', 'spred'], 'did you mean spread?'],
  [['--plan', 'spread'], 'parameter SKIP is required'],
  [['-P', 'absent.yaml'], 'cannot read absent.yaml: there is no such file'],
] as const)('%j exits 2 and prints no object', async ([args, message], context) => {
  const result = await kplan(['package', 'render', await writePackage(context, files), ...args]);
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test.concurrent("every task's spec is shown, in YAML as a comment that no value can end", async (context) => {
  const stdin = "ALTER ROLE {{params.USER}} PASSWORD '{{params.PASSWORD}}';\nSELECT {{item}};\n";
  const folder = await writePackage(
    context,
    packageFiles({
      parameters: [{ name: 'USER' }, { name: 'PASSWORD', secret: true }],
      tasks: [
        { name: 'note', kind: 'Exec', spec: { pod: 'p', command: ['{{fail "no such mode"}}'] } },
        { name: 'sql', kind: 'Exec', spec: { pod: '{{state.primary}}', command: ['psql'], stdin } },
        { name: 'choose', kind: 'Remember', spec: { primary: 'db-0' } },
      ],
      operator: {
        plans: {
          deploy: { phases: phases({ tasks: ['app', 'note'] }, { tasks: ['sql'], forEach: '[1, 2]' }) },
        },
      },
      files: { 'state.yaml': 'primary: db-1' },
    }),
  );
  const user = 'a\n---\rkind: Pod\u2028\u0085b';
  const args = ['package', 'render', folder, '-p', `USER=${user}`, '-p', 'PASSWORD=hunter2'];
  args.push('--state', join(folder, 'state.yaml'));
  const [json, { stdout }] = await Promise.all([kplan([...args, '-o', 'json']), kplan(args)]);
  const { items, tasks } = json.json();
  expect(tasks).toEqual([
    { name: 'app', kind: 'Apply', spec: { resources: ['app.yaml'] } },
    { name: 'note', kind: 'Exec', error: expect.stringContaining('no such mode') },
    ...[1, 2].map((item) => ({
      name: 'sql',
      kind: 'Exec',
      item,
      spec: {
        pod: 'db-1',
        command: ['psql'],
        stdin: `ALTER ROLE ${user} PASSWORD '<secret PASSWORD>';\nSELECT ${item};\n`,
      },
    })),
  ]);
  expect(parseYamlDocuments(stdout, 'stdout')).toEqual(items);
  const comment = stdout.slice(stdout.indexOf('# tasks:'));
  expect(comment).toMatch(/^(#[^\n\r\u0085\u2028]*\n)+$/);
  expect(parseYamlDocuments(comment.replaceAll(/^# ?/gm, ''), 'comment')).toEqual([{ tasks }]);
});

test.concurrent('-P - reads standard input', async (context) => {
  const args = ['package', 'render', await writePackage(context, files), '-P', '-', '-o', 'json'];
  expect((await kplan(args, { input: 'N: 7' })).json().items[0].stringData.b).toBe('7');
});

test.concurrent('the bundle finds a shipped operator by name', async () => {
  const { items } = (await kplan(['package', 'render', 'zookeeper', '-o', 'json'])).json();
  expect(items.map(({ kind }) => kind)).toContain('StatefulSet');
});
