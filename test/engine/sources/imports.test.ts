import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { verifyPackage } from '../../../engine/authoring/verify-package.ts';
import { formatFinding } from '../../../engine/package/findings.ts';
import { offlineScope, renderPlan } from '../../../engine/package/offline-scope.ts';
import { parsePackage } from '../../../engine/package/parse.ts';
import { packArchive } from '../../../engine/sources/archive/tgz.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { packPackage } from '../../../engine/sources/pack.ts';
import { writePackage } from '../../support/package-folder.ts';
import { configMap, packageFiles, within } from '../package/fixture.ts';

const params = (...parameters: string[]) =>
  `apiVersion: kplan.dev/v1\nparameters:\n${parameters.map((each) => `  - ${each}\n`).join('')}`;
const common = {
  'templates/_data.yaml': "{size: '{{params.SIZE}}', script: '{{file \"run.sh\"}}'}",
  'templates/_spare.yaml': '{{params.OF_ANOTHER_PACKAGE}}',
  'templates/spare.yaml': '{{params.OF_ANOTHER_PACKAGE}}',
  'files/run.sh': 'run',
  'files/spare.sh': 'spare',
  'params.yaml': params('{name: SIZE, type: integer, default: 1, maximum: 9}', '{name: SPARE, default: x}'),
};
const importing = (imports: string[], more = {}) =>
  packageFiles({ app: configMap('{{> data}}'), operator: { imports }, ...more });

/** Writes the folders side by side, and returns the path of the first. */
async function write(context: TestContext, folders: Record<string, object>) {
  const files = Object.entries(folders).map(([name, each]) => within(name, each));
  return join(await writePackage(context, Object.assign({}, ...files)), Object.keys(folders)[0]);
}
const dataOf = (pkg) => renderPlan(pkg, offlineScope(pkg))[0].objects[0].data;
const findingsAt = async (folder: string) => (await verifyPackage(folder)).findings.map(formatFinding);

test.for([
  undefined,
  'apiVersion: kplan.dev/v1\nname: common\noperatorVersion: 1.0.0\n',
  'apiVersion: kplan.dev/v1\nname: common\noperatorVersion: 1.0.0\ntasks: []\nplans: {}\n',
  'variables: {spare: params.OF_ANOTHER_PACKAGE}',
])(
  'a library with the operator.yaml %j is embedded, and its unused parts are no fault',
  async (text, context) => {
    const library = text === undefined ? common : { ...common, 'operator.yaml': text };
    const app = await write(context, { app: importing(['../common']), common: library });
    expect(await findingsAt(app)).toEqual([]);
    expect(await verifyPackage(join(app, '../common'))).toEqual({
      name: expect.stringContaining('(a library)'),
      findings: [],
    });
    expect(dataOf(parsePackage((await loadPackage(app)).files))).toEqual({ size: '1', script: 'run' });
  },
);

test('an archive needs nothing beside it, and a changed library changes the digest', async (context) => {
  const folders = { app: importing(['../common']), common };
  const app = await write(context, folders);
  const { archive, package: packed } = await packPackage(app);
  const alone = join(await writePackage(context, {}), 'app.tgz');
  await writeFile(alone, archive);
  expect((await loadPackage(alone)).digest).toBe(packed.digest);
  await writeFile(
    alone,
    await packArchive({ ...within('app', folders.app), ...within('common', common) } as never),
  );
  expect((await loadPackage(alone)).digest).toBe(packed.digest);
  await writeFile(join(app, '../common/files/run.sh'), 'changed');
  expect((await loadPackage(app)).digest).not.toBe(packed.digest);
});

test('the importer overrides a default, a partial, a file and a variable, and the other fields stay', async (context) => {
  const library = {
    ...common,
    'operator.yaml': 'variables: {a: "1", b: variables.a + 1}',
    'templates/_data.yaml':
      "{size: '{{params.SIZE}}', script: '{{file \"run.sh\"}}', b: '{{variables.b}}', c: {{> word}} }",
    'templates/_word.tpl': 'theirs',
  };
  const own = (size: number) =>
    importing([], {
      operator: { imports: ['../common'], variables: { a: '10' } },
      parameters: [{ name: 'SIZE', default: size }],
      files: { 'files/run.sh': 'own', 'templates/_word.yaml': 'ours' },
    });
  const pkg = await loadPackage(await write(context, { app: own(5), common: library }));
  expect(dataOf(pkg)).toEqual({ size: '5', script: 'own', b: '11', c: 'ours' });
  expect(pkg.parameters[0]).toEqual({ name: 'SIZE', type: 'integer', default: 5, maximum: 9 });
  expect(await findingsAt(await write(context, { app: own(50), common: library }))).toEqual([
    expect.stringMatching(/^params.yaml:4:14: the default does not fit/),
  ]);
});

test('a library that is reached in two ways counts once, and one of them may override it', async (context) => {
  const left = { 'operator.yaml': 'imports: [../common]', 'params.yaml': params('{name: SIZE, default: 2}') };
  const right = { 'operator.yaml': 'imports: [../common/]' };
  const app = await write(context, { app: importing(['../right', '../left']), left, right, common });
  expect(dataOf(await loadPackage(app))).toEqual({ size: '2', script: 'run' });
});

test.for([
  [{ 'templates/_data.tpl': '{}' }, 'the partial data', { 'templates/_data.yaml': '{}' }],
  [{ 'files/run.sh': 'other' }, 'files/run.sh', { 'files/run.sh': 'own' }],
  [
    { 'params.yaml': params('{name: SIZE, type: integer, default: 2, maximum: 9}') },
    'the default of parameter SIZE',
    { 'params.yaml': params('{name: SIZE, default: 3}') },
  ],
] as const)(
  'a second library with %j clashes, until the importer decides',
  async ([other, what, files], context) => {
    const imports = ['../common', '../other'];
    await expect(
      loadPackage(await write(context, { app: importing(imports), common, other })),
    ).rejects.toThrow(
      new RegExp(`^operator.yaml:\\d+:5: the libraries ../common and ../other disagree on ${what}`),
    );
    await loadPackage(await write(context, { app: importing(imports, { files }), common, other }));
  },
);

test.for([
  [
    { 'operator.yaml': 'imports: [../app]' },
    /^operator.yaml:.*imports form a cycle: .*\.\.\/common -> \.\.\/app/,
  ],
  [{ 'operator.yaml': 'imports: [../gone]' }, /^operator.yaml:.*there is no library \.\.\/gone/],
  [{ 'operator.yaml': 'plans: {p: {step: []}}' }, /^\.\.\/common\/operator.yaml:1:13: unknown key step/m],
  [
    { 'templates/_data.yaml': '\n{{params.NO}}' },
    /^\.\.\/common\/templates\/_data.yaml:2:3: unknown parameter NO/,
  ],
  [
    { 'params.yaml': params('{name: SIZE, typ: integer}') },
    /^\.\.\/common\/params.yaml:3:18: unknown key typ/,
  ],
] as const)('a library with %j is refused', async ([files, expected], context) => {
  const app = await write(context, { app: importing(['../common']), common: { ...common, ...files } });
  await expect(loadPackage(app)).rejects.toThrow(expected);
});

test('a folder with nothing to import is no library, and one with only templates is an unfinished package', async (context) => {
  const app = await write(context, {
    app: importing(['../empty']),
    empty: { 'README.md': '' },
    bare: { 'templates/app.yaml': configMap() },
  });
  await expect(loadPackage(app)).rejects.toThrow('../empty is not a library');
  await expect(verifyPackage(join(app, '../bare'))).rejects.toThrow('it has no operator.yaml');
});

test('verify finds the mistakes of a library by itself', async (context) => {
  const broken = {
    'operator.yaml': 'variables: {a: 1 +}',
    'params.yaml': params('{name: SIZE, type: integer, default: many}'),
    'templates/_data.yaml': '{{#if x}}',
  };
  expect(
    (await findingsAt(await write(context, { broken }))).map((each) => each.split(':', 2).join(':')),
  ).toEqual(['operator.yaml:1', 'params.yaml:3', 'templates/_data.yaml:1']);
});

test("a step's child package is embedded, with the child's own library", async (context) => {
  const steps = [{ name: 'db', kind: 'Operator', spec: { package: '../db' } }];
  const app = packageFiles({ operator: { tasks: [], plans: { deploy: { steps } } } });
  const pkg = await loadPackage(await write(context, { app, db: importing(['../common']), common }));
  expect(dataOf(parsePackage(pkg.files).children.get('../db'))).toEqual({ size: '1', script: 'run' });
});

test('an empty params.yaml of a library is named', async (context) => {
  const app = await write(context, {
    app: importing(['../common']),
    common: { ...common, 'params.yaml': '' },
  });
  expect(await findingsAt(app)).toContainEqual(expect.stringContaining('../common/params.yaml is empty'));
});
