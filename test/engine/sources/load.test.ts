import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { offlineScope, renderPlan } from '../../../engine/package/offline-scope.ts';
import { parsePackage } from '../../../engine/package/parse.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { shippedOperators } from '../../../engine/sources/shipped.ts';
import { writePackage } from '../../support/package-folder.ts';
import { configMap, packageFiles, parentOf, within } from '../package/fixture.ts';

test("a package saved on Windows, among an editor's litter, has the same digest", async (context) => {
  const files = packageFiles();
  const saved = Object.fromEntries(
    Object.entries(files).map(([path, text]) => [path, `\uFEFF${text.replaceAll('\n', '\r\n')}`]),
  );
  const litter = {
    'README.md': '',
    'tests/a.yaml': '',
    'templates/app.yaml~': '{{',
    'templates/app.yaml.orig': '{{',
    'templates/app.yaml:Zone.Identifier': '[ZoneTransfer]',
    'files/Icon\r': '',
    'templates/README.md': '{{',
    'files/.DS_Store': Buffer.of(0, 255),
  };
  expect((await loadPackage(await writePackage(context, { ...saved, ...litter }))).digest).toBe(
    parsePackage(files).digest,
  );
});

test('.yml endings work, and params.yaml may be missing', async (context) => {
  const operator = packageFiles()['operator.yaml'].replace('app.yaml', 'app.yml');
  const pkg = await loadPackage(
    await writePackage(context, { 'operator.yml': operator, 'templates/app.yml': configMap() }),
  );
  expect(renderPlan(pkg, offlineScope(pkg))).toMatchObject([{ objects: [{ kind: 'ConfigMap' }] }]);
});

test('children are embedded, so that the stored files are enough', async (context) => {
  const leaf = packageFiles({ operator: { name: 'leaf' } });
  const folder = await writePackage(context, {
    ...within('a', parentOf('../b')),
    ...within('b', parentOf('./c')),
    ...within('b/c', leaf),
  });
  const { files } = await loadPackage(join(folder, 'a'));
  expect(parsePackage(files).children.get('../b').children.get('./c').digest).toBe(parsePackage(leaf).digest);
});

test.for([
  [
    'a cycle',
    { ...within('a', parentOf('../b')), ...within('b', parentOf('../a/')) },
    /operator.yaml:\d+:\d+: Operator tasks form a cycle: .*a -> \.\.\/b -> \.\.\/a\/$/,
  ],
  ['a package that is its own child', within('a', parentOf('.')), /form a cycle/],
  [
    'a missing child',
    within('a', parentOf('../b')),
    /^operator.yaml:\d+:\d+: there is no package \.\.\/b[^\n]*$/,
  ],
  [
    'a broken child',
    { ...within('a', parentOf('../b')), ...within('b', packageFiles({ app: '{{nope}}' })) },
    /^\.\.\/b\/templates\/app.yaml:1:3: unknown name nope/,
  ],
  [
    "a child's misspelt parameter",
    {
      ...within('a', parentOf('../b', { SZIE: 1 })),
      ...within('b', packageFiles({ parameters: [{ name: 'SIZE' }] })),
    },
    /needs the parameter SIZE\n.*unknown parameter SZIE \(did you mean SIZE\?\)/,
  ],
  ['a folder with no operator.yaml', { 'a/x': '' }, /is not a package: it has no operator.yaml/],
  [
    'two operator files',
    within('a', { ...packageFiles(), 'operator.yml': '' }),
    /both operator.yaml and operator.yml/,
  ],
  [
    'two files for one partial',
    within('a', { ...packageFiles(), 'templates/_x.yaml': '', 'templates/_x.yml': '' }),
    /_x.yaml and _x.yml are both the partial x/,
  ],
  [
    'a misnamed params.yaml',
    within('a', {
      'operator.yaml': packageFiles()['operator.yaml'],
      'parameters.yaml': '',
      'templates/app.yaml': '{{params.X}}',
    }),
    /unknown parameter X: the package has no params.yaml/,
  ],
  [
    'a binary file',
    within('a', { ...packageFiles(), 'files/x.bin': Buffer.of(200, 0) }),
    /files\/x.bin:1: this is not UTF-8 text/,
  ],
  [
    'an oversized package',
    within('a', { ...packageFiles(), 'files/x': 'x'.repeat(9 * 2 ** 20) }),
    /larger than 8 MiB/,
  ],
] as const)('%s is refused', async ([, files, message], context) => {
  await expect(loadPackage(join(await writePackage(context, files), 'a'))).rejects.toThrow(message);
});

test('a link may not lead out of the package', async (context) => {
  const folder = await writePackage(context, { ...within('a', packageFiles()), private: 'text' });
  await symlink('../../private', join(folder, 'a/templates/link.yaml'));
  await expect(loadPackage(join(folder, 'a'))).rejects.toThrow(
    'templates/link.yaml is a link that leads out of the package',
  );
});

test('shipped operators load by name, and a misspelt one is guessed', async () => {
  const names = [...shippedOperators().keys()];
  expect(names).toContain('zookeeper');
  for (const name of names) expect((await loadPackage(name)).operator.name).toBe(name);
  await expect(loadPackage('zookeper')).rejects.toThrow('did you mean zookeeper?');
});

test('a package with 2,470 parameters, each behind a branch, loads and renders', async (context) => {
  const parameters = Array.from({ length: 2470 }, (_, index) => ({
    name: `P${index}`,
    type: 'integer',
    default: index + 1,
  }));
  const lines = parameters.map(
    ({ name }) => `{{#if params.${name}}}\n  ${name}: "{{params.${name}}}"\n{{/if}}`,
  );
  const pkg = await loadPackage(
    await writePackage(context, packageFiles({ parameters, app: configMap(`\n${lines.join('\n')}`) })),
  );
  expect(Object.keys(renderPlan(pkg, offlineScope(pkg))[0].objects[0].data)).toHaveLength(2470);
});

test("a plain value keeps its spelling for a child's parameter that takes text", async (context) => {
  const parameters = [{ name: 'TAG' }, { name: 'LAND' }, { name: 'MODE', type: 'integer' }];
  const parent = parentOf('./child', { TAG: 'tag', LAND: 'land', MODE: 'mode' });
  const folder = await writePackage(context, {
    ...parent,
    'operator.yaml': parent['operator.yaml']
      .replace(': tag', ': 3.0')
      .replace(': land', ': NO')
      .replace(': mode', ': 0o644'),
    ...within('child', packageFiles({ parameters })),
  });
  const { operator } = parsePackage((await loadPackage(folder)).files);
  expect(operator.tasks[1].spec).toMatchObject({ parameters: { TAG: '3.0', LAND: 'NO', MODE: 0o644 } });
});
