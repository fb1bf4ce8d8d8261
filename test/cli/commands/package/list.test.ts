import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { format } from 'prettier';
import { test } from 'vitest';
import { listPackage } from '../../../../engine/authoring/listing/list-package.ts';
import type { Subject } from '../../../../engine/authoring/listing/tables.ts';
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

test.concurrent(
  'short steps, calls, undo, triggers, schedules, roles and variables are listed',
  async (context) => {
    const { expect } = context;
    const holds = (name: string, more = {}) => ({ name, kind: 'Assert', spec: { that: 'true' }, ...more });
    const watch = { apiVersion: 'v1', kind: 'Pod', name: '{{instance.name}}-0' };
    const folder = await writePackage(context, {
      'operator.yaml': {
        apiVersion,
        name: 'shop',
        operatorVersion: '1.0.0',
        variables: { voters: '1 +\n  2' },
        roles: [{ statefulSet: '{{instance.name}}', role: "'member'" }],
        schedules: [{ plan: 'heal', cron: '0 3 * * *', args: { DEEP: true } }],
        triggers: [
          {
            name: 'down',
            watch,
            when: 'object == null || !ready(object)',
            for: '5s',
            plan: 'heal',
            preempt: true,
          },
        ],
        plans: {
          deploy: { steps: [holds('up', { undo: [holds('back')] }), { name: 'check', plan: 'heal' }] },
          heal: {
            interruptible: true,
            parameters: [{ name: 'DEEP', type: 'boolean', default: false }],
            steps: [holds('up')],
          },
        },
      },
    });
    const rows = async (subject: Subject, plan?: string) => {
      const lines = (await listPackage(folder, subject, plan)).markdown().split('\n');
      return lines.toSpliced(1, 1).map((line) => line.replaceAll('`', '').replaceAll(/ +/g, ' '));
    };
    expect(await rows('plans')).toEqual([
      '| Name | Steps | Calls | Can undo | Triggers | Schedule | Parameters | Description |',
      '| deploy | up, check | heal | up | | | | |',
      '| heal | up | | | down | 0 3 * * * | DEEP | A new spec interrupts it. |',
    ]);
    expect((await rows('tasks', 'heal')).slice(1)).toEqual(['| up | Assert | heal | |']);
    expect((await rows('schedules'))[1]).toBe('| heal DEEP=true | 0 3 * * * | UTC |');
    expect((await rows('roles'))[1]).toBe("| {{instance.name}} | 'member' |");
    expect((await rows('variables'))[1]).toBe('| voters | 1 + 2 |');
    expect(await rows('triggers', 'deploy')).toHaveLength(1);
    expect((await list('triggers', folder)).stdout).toMatch(
      /^down +Pod \S+-0 +object == null \|\| !ready\(object\) +heal +Must hold for 5s. Preempts other runs.$/m,
    );
    const drawn = async (plan: string) => (await listPackage(folder, 'plans', plan)).mermaid();
    for (const line of [
      'p0s0["up<br/>(Assert)"]',
      'p0s0 -. undo .-> p0s0u0',
      'p0s1["check<br/>(plan heal)"]',
    ])
      expect(await drawn('deploy')).toContain(line);
    expect(await drawn('heal')).toMatch(/start0\["trigger down.* ==> p0\n.*start1\["schedule.* ==> p0$/);
  },
);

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
