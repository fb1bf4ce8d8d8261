import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const root = join(import.meta.dirname, '..');
const pagesIn = (folder: string) =>
  readdirSync(join(root, folder)).flatMap((name) => (name.endsWith('.md') ? `${folder}/${name}` : []));
const docs = pagesIn('docs');
const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...docs,
  ...pagesIn('docs/operators'),
  ...readdirSync(join(root, 'operators')).map((name) => `operators/${name}/README.md`),
];
const prose = (path: string) => readFileSync(path, 'utf8').replaceAll(/^```.*?^```/gms, '');

function anchorsOf(path: string) {
  const headings = [...prose(path).matchAll(/^#+ (.*)$/gm)];
  return headings.map(([, title]) =>
    title!
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.for(pages)('the links of %s lead somewhere', (page) => {
  const path = join(root, page);
  const broken = [...prose(path).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
    ([, file, anchor]) => {
      const target = file ? join(dirname(path), file) : path;
      return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README lists every page', () => {
  const readme = prose(join(root, 'README.md'));
  expect(docs.filter((page) => !readme.includes(`(${page})`))).toEqual([]);
});

test.for(['docs/architecture.md', 'CONTRIBUTING.md'])('the files and folders that %s names exist', (page) => {
  const paths = [...prose(join(root, page)).matchAll(/`((?:[a-z-]+\/)+(?:[a-z.-]+\.(?:ts|json))?)`/g)];
  const exists = (path: string) => ['', 'engine', 'cli'].some((base) => existsSync(join(root, base, path)));
  expect(paths.length).toBeGreaterThan(10);
  expect(paths.map(([, path]) => path).filter((path) => !exists(path))).toEqual([]);
});
