import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { markdownTable, withTable } from '../../../engine/authoring/listing/markdown.ts';
import { SUBJECTS, tables } from '../../../engine/authoring/listing/tables.ts';
import { runTest } from '../../../engine/authoring/test/run-test.ts';
import { needsCluster, readTests } from '../../../engine/authoring/test/test-files.ts';
import { loadPackage } from '../../../engine/sources/load.ts';

const root = join(import.meta.dirname, '../../..');
const packages = ['operators', 'examples']
  .filter((parent) => existsSync(join(root, parent)))
  .flatMap((parent) => readdirSync(join(root, parent)).map((name) => `${parent}/${name}`))
  .filter((path) => existsSync(join(root, path, 'operator.yaml')));
const pagesOf = (path: string) =>
  [`${path}/README.md`, `docs/${path}.md`].filter((page) => existsSync(join(root, page)));

describe.each(packages)('%s', (path) => {
  const folder = join(root, path);

  test.for(pagesOf(path))('the tables in %s are current', async (page) => {
    const pkg = await loadPackage(folder);
    const text = readFileSync(join(root, page), 'utf8');
    const stale = SUBJECTS.filter((subject) => text.includes(`<!-- ${subject} -->`))
      .filter(
        (subject) => withTable({ name: path, text }, subject, markdownTable(tables[subject](pkg))) !== text,
      )
      .map((subject) => `kplan package list ${subject} ${path} --write ${page}`);
    expect(stale).toEqual([]);
  });

  test('its test files are valid, and those that need no cluster pass', async () => {
    const subject = { package: await loadPackage(folder), folder };
    const options = { signal: new AbortController().signal, onNote: () => {} };
    const offline = (await readTests(folder)).filter((each) => !needsCluster(each));
    const results = await Promise.all(offline.map((each) => runTest(each, subject, options)));
    expect(results.filter(({ state }) => state !== 'PASSED')).toEqual([]);
  });
});

test.for(packages.filter((path) => path.startsWith('operators/')))(
  'the parameters of %s are listed',
  (path) => {
    const texts = pagesOf(path).map((page) => readFileSync(join(root, page), 'utf8'));
    expect(texts.join()).toContain('<!-- parameters -->');
  },
);
