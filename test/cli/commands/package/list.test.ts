import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { format } from 'prettier';
import { test } from 'vitest';
import { kplan } from '../../../support/cli.ts';
import { writePackage } from '../../../support/package-folder.ts';

const apiVersion = 'kplan.dev/v1';
const step = (name: string, more = {}) => ({ name, tasks: ['yes'], ...more });
const files = {
  'operator.yaml': {
    apiVersion,
    name: 'shop',
    operatorVersion: '1.0.0',
    tasks: [
      { name: 'yes', kind: 'Assert', description: 'Always holds', spec: { that: 'true' } },
      { name: 'ask', kind: 'Approve', spec: {} },
    ],
    plans: {
      deploy: {
        phases: [
          { name: 'first', steps: [step('a'), step('end', { when: 'params.NOTE != "<b>"' })] },
          { name: 'second', strategy: 'parallel', steps: [step('c'), step('d')] },
        ],
        finally: [step('tidy')],
      },
      backup: {
        parameters: [{ name: 'TO' }],
        phases: [{ name: 'main', steps: [step('a', { tasks: ['ask'] })] }],
      },
    },
  },
  'params.yaml': {
    apiVersion,
    parameters: [
      { name: 'NOTE', default: 'a|`b`', description: 'A <b> | *star*, `x_y` and\n_more_' },
      { name: 'SIZE', type: 'integer', minimum: 1, immutable: true },
      { name: 'PASSWORD', secret: true, generate: {}, trigger: 'deploy' },
    ],
  },
};

const list = (...args: string[]) => kplan(['package', 'list', ...args]);

test.concurrent('parameters, plans and tasks are listed, also for one plan', async (context) => {
  const { expect } = context;
  const folder = await writePackage(context, files);
  const { stdout } = await list('parameters', folder);
  expect(stdout).toMatch(/^SIZE +integer +required +immutable +At least 1\.$/m);
  expect(stdout).toMatch(/^PASSWORD +string +generated +deploy +Secret\.$/m);
  expect((await list('plans', folder)).stdout).toMatch(/^backup +main +TO$/m);
  expect((await list('parameters', folder, '--plan', 'backup')).stdout).toMatch(/\nTO +string +required\n$/);
  const { items } = (await list('tasks', folder, '--plan', 'backup', '-o', 'json')).json();
  expect(items).toEqual([{ name: 'ask', kind: 'Approve', spec: {} }]);
});

test.concurrent('a graph has arrows only where there is order', async (context) => {
  const { expect } = context;
  const { stdout } = await list('plans', await writePackage(context, files), '-o', 'mermaid');
  const arrows = stdout.split('\n').filter((line) => line.includes('->'));
  expect(arrows.map((line) => line.trim())).toEqual(['p0s0 --> p0s1', 'p0 --> p1', 'p1 -.-> finally']);
  expect(stdout).toContain('p0s1["end<br/>(yes)<br/>when params.NOTE != #34;#60;b#62;#34;"]');
});

test.concurrent('a README gets its table, keeps the rest, and is then current', async (context) => {
  const { expect } = context;
  const folder = await writePackage(context, {
    ...files,
    'README.md': '# Shop\n\n<!-- parameters -->\n\nThe end.\n',
  });
  const readme = join(folder, 'README.md');
  expect((await list('parameters', folder, '--check', readme)).code).toBe(1);
  expect((await list('parameters', folder, '--write', readme)).code).toBe(0);
  const text = await readFile(readme, 'utf8');
  expect(text).toMatch(
    /^# Shop\n\n<!-- parameters -->\n\n\| Name[^]*\|\n\n<!-- \/parameters -->\n\nThe end\.\n$/,
  );
  expect(text).toContain('`` a\\|`b` ``');
  expect(text).toContain('A \\<b> \\| \\*star\\*, `x_y` and \\_more\\_.');
  expect(await format(text, { parser: 'markdown' })).toBe(text);
  expect((await list('parameters', folder, '--check', readme)).code).toBe(0);
  const { code, stderr } = await list('plans', folder, '--write', readme);
  expect([code, stderr]).toEqual([2, expect.stringContaining('has no line <!-- plans -->')]);
});
