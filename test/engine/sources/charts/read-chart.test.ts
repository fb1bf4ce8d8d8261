import { readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importHelm } from '../../../../engine/authoring/import-helm.ts';
import { embeddedCharts } from '../../../../engine/package/charts/chart.ts';
import { packArchive } from '../../../../engine/sources/archive/tgz.ts';
import { readChartArchive } from '../../../../engine/sources/charts/entries.ts';
import { operatorNameOf, operatorVersionOf } from '../../../../engine/sources/charts/wrap.ts';
import { loadPackage } from '../../../../engine/sources/load.ts';
import { packPackage } from '../../../../engine/sources/pack.ts';
import { writePackage } from '../../../support/package-folder.ts';
import { chartFiles, loadChart, privateHelm } from './charts.ts';

const BINARY = Buffer.from([0, 0xff, 0xfe, 13, 10]);

function operatorWith(spec: object) {
  const steps = [{ name: 'app', kind: 'Helm', spec }];
  return { apiVersion: 'kplan.dev/v1', name: 'shop', operatorVersion: '1.0.0', plans: { deploy: { steps } } };
}

test.for(['# comment\n*.bak\n/top.txt\ndocs/\nfiles/[a-b]?.txt\n  secret\\*  \r\n', '!*[^t]\n'])(
  'a folder gives the files that Helm packs, with .helmignore %j',
  async (rules, context) => {
    const names = [
      'a.bak',
      'top.txt',
      'files/top.txt',
      'docs/a.md',
      'files/docs',
      'files/a1.txt',
      'files/c1.txt',
      'files/x.bak/in',
      'secret*',
      'secrets',
      'templates/.hidden',
    ];
    const folder = await writePackage(context, {
      ...chartFiles({}, 'app/'),
      ...Object.fromEntries(names.map((name) => [`app/${name}`, name])),
      'app/.helmignore': rules,
    });
    await (await privateHelm(4)).helm('package', join(folder, 'app'), '--destination', folder);
    const packed = await readChartArchive(await readFile(join(folder, 'app-1.0.0.tgz')), 'packed');
    const { files } = await loadChart(join(folder, 'app'));
    expect(Object.keys(files).sort()).toEqual([...packed.keys()].sort());
    expect(files).not.toHaveProperty(['top.txt']);
  },
);

test('a chart keeps its bytes and its digest through import-helm and package create', async (context) => {
  const folder = await writePackage(context, {
    ...chartFiles({ version: 'v1.10', description: 'With "quotes": {{ and }}\nand a second line' }, 'app/'),
    'app/.helmignore': '*.md\n',
    'app/.git/HEAD': 'ref',
    'app/files/logo.png': BINARY,
    'app/files/crlf.txt': '\uFEFFa\r\nb',
    'app/charts/db-2.0.0.tgz': await packArchive({ 'db/Chart.yaml': 'name: db\nversion: 2.0.0' }),
  });
  const bare = await loadPackage(join(folder, 'app'));
  expect(bare.operator).toMatchObject({ name: 'app', operatorVersion: '1.10.0' });
  const { files } = embeddedCharts(bare.files)[0]!;
  expect(files).toMatchObject({ 'files/logo.png': BINARY, 'files/crlf.txt': '\uFEFFa\r\nb' });
  expect(Object.keys(files).filter((path) => /^(charts|\.git)\//.test(path))).toEqual([
    'charts/db-2.0.0/Chart.yaml',
  ]);

  await importHelm(join(folder, 'app/Chart.yaml'), join(folder, 'out'), {});
  expect(await readFile(join(folder, 'out/charts/app/files/logo.png'))).toEqual(BINARY);
  await writeFile(join(folder, 'out.tgz'), (await packPackage(join(folder, 'out'))).archive);
  for (const name of ['app', 'out', 'out.tgz'])
    expect((await loadPackage(join(folder, name))).digest).toBe(bare.digest);
  await expect(importHelm(join(folder, 'out.tgz'), join(folder, 'again'), {})).rejects.toThrow(
    'is a kplan package, not a Helm chart',
  );
});

test('values files in the folder are left out, unless a template may read them', async (context) => {
  const stray = [
    'values-prod.yaml',
    'prod.yml',
    'secrets.yaml.dec',
    '.env',
    'ci/a.yaml',
    'deploy/eu/values.yaml',
  ];
  const used = [
    'values.yaml',
    'values.schema.json',
    'rules.yaml',
    'files/dashboard.json',
    'crds/secret-store.yaml',
    'templates/secret.yaml',
  ];
  const folder = await writePackage(context, {
    ...chartFiles(),
    ...Object.fromEntries([...stray, ...used].map((name) => [name, '{}'])),
    'templates/config.yaml': '{{ .Files.Get "rules.yaml" }}{{ .Files.Get (printf "files/%s" .Values.a) }}',
  });
  expect(Object.keys((await loadChart(folder)).files).sort()).toEqual(
    [...used, 'Chart.yaml', 'templates/config.yaml'].sort(),
  );
});

test('a local dependency is read in, with its own, and the folder stays as it is', async (context) => {
  const needs = (name: string) => ({
    dependencies: [{ name, version: '*', repository: `file://../${name}` }],
  });
  const folder = await writePackage(context, {
    ...chartFiles(needs('db'), 'app/'),
    ...chartFiles({ name: 'db', ...needs('common') }, 'db/'),
    ...chartFiles({ name: 'common', type: 'library' }, 'common/'),
  });
  expect((await loadChart(join(folder, 'app'))).files).toHaveProperty([
    'charts/db-1.0.0/charts/common-1.0.0/Chart.yaml',
  ]);
  expect(await readdir(join(folder, 'app'))).toEqual(['Chart.yaml', 'templates']);
});

test('a link may lead into another chart, but not to other files of the user', async (context) => {
  const folder = await writePackage(context, {
    ...chartFiles({}, 'app/'),
    ...chartFiles({}, 'other/'),
    key: 'private',
  });
  await symlink('../../other/templates/config.yaml', join(folder, 'app/templates/shared.yaml'));
  expect((await loadChart(join(folder, 'app'))).files).toHaveProperty(['templates/shared.yaml']);
  await symlink('../key', join(folder, 'app/key'));
  await expect(loadChart(join(folder, 'app'))).rejects.toThrow(
    'app/key is a link that leads out of the chart',
  );
});

test("a package's chart may be a folder or an archive, also inside the package's archive", async (context) => {
  const chart = { 'Chart.yaml': 'name: app\nversion: 1.0.0', '.helmignore': 'junk/', 'junk/a': '' };
  const under = (prefix: string) =>
    Object.fromEntries(Object.entries(chart).map(([path, text]) => [prefix + path, text]));
  const operator = JSON.stringify(operatorWith({ chart: 'charts/app' }));
  const folder = await writePackage(context, {
    'a/operator.yaml': operator,
    ...under('a/charts/app/'),
    'a.tgz': await packArchive({ 'a/operator.yaml': operator, ...under('a/charts/app/') }),
    'b/operator.yaml': operatorWith({ chart: 'app.tgz' }),
    'b/app.tgz': await packArchive(under('app/')),
    'c.tgz': await packArchive({
      'operator.yaml': JSON.stringify(operatorWith({ chart: 'oci://127.0.0.1:1/app' })),
    }),
  });
  expect(Object.keys((await loadChart(join(folder, 'a'))).files)).toEqual(['.helmignore', 'Chart.yaml']);
  expect(await loadChart(join(folder, 'a.tgz'))).toEqual(await loadChart(join(folder, 'a')));
  expect((await loadChart(join(folder, 'b'))).metadata).toEqual({ name: 'app', version: '1.0.0' });
  await expect(loadChart(join(folder, 'c.tgz'))).rejects.toThrow(
    'does not hold the chart oci://127.0.0.1:1/app',
  );
});

test.for<[string, Record<string, string | object>]>([
  ['cannot load Chart.yaml', { 'Chart.yaml': 'name: [' }],
  ['chart.metadata.version is required', { 'Chart.yaml': 'name: app' }],
  ['library charts are not installable', chartFiles({ type: 'library' })],
  ['.helmignore:2: double-star (**) syntax is not supported', { ...chartFiles(), '.helmignore': '\n**/a' }],
  ['.helmignore:1: syntax error in pattern', { ...chartFiles(), '.helmignore': '[a' }],
  [
    'db is found in Chart.yaml, but missing in charts/ directory',
    chartFiles({ dependencies: [{ name: 'db' }] }),
  ],
  ['form a cycle', chartFiles({ dependencies: [{ name: 'app', repository: 'file://.' }] })],
  ['charts/db.tgz in', { ...chartFiles(), 'charts/db.tgz': 'version https://git-lfs' }],
  ['is larger than 16 MiB', { ...chartFiles(), big: 'x'.repeat(17 * 2 ** 20) }],
  [
    'there is no chart charts/app: no such folder or file',
    { 'operator.yaml': operatorWith({ chart: 'charts/app' }) },
  ],
  [
    'app has version 1.0.0, not 2.0.0',
    { 'operator.yaml': operatorWith({ chart: 'app', version: '2.0.0' }), ...chartFiles({}, 'app/') },
  ],
])('refused: %s', async ([message, files], context) => {
  await expect(loadPackage(await writePackage(context, files))).rejects.toMatchObject({
    name: 'InputError',
    message: expect.stringContaining(message),
  });
});

test.for([
  ['cert-manager', 'v1.14.2', 'cert-manager', '1.14.2'],
  ['My_App.v2', '2024.01', 'my-app-v2', '2024.1.0'],
  ['a'.repeat(60), '1-rc.1+build.5', expect.stringMatching(/^a{35}-\w{8}$/), '1.0.0-rc.1+build.5'],
  [
    '日本',
    `1.0.0-${'x'.repeat(70)}`,
    expect.stringMatching(/^chart-\w{8}$/),
    expect.stringMatching(/^1\.0\.0-x{48}\+\w{8}$/),
  ],
])('the chart %s %s gets a name and a version that kplan accepts', ([name, version, ...expected]) => {
  expect([operatorNameOf({ name }), operatorVersionOf({ version })]).toEqual(expected);
});
