import { readdir, readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import type { Plan } from '../plans.ts';
import { plantedSources, plants, type PlantName } from '../plants.ts';
import { check } from './check.ts';
import type { Story, Write } from './evidence.ts';

const step = (name: string, kind, more = {}) => ({ name, tasks: [{ name, kind }], ...more });
const plan: Plan = {
  phases: [
    {
      name: 'main',
      steps: [step('job', 'job', { retries: 1 }), step('odd', 'mark', { parity: 1 }), step('mark', 'mark')],
    },
  ],
  finally: [step('last', 'mark')],
};

const inputs = { generation: 1, values: { operatorVersion: 's1-v1', parameters: { A: 0, B: 0 } } };
const record = (state: string, attempt = 1, name = 'run') => ({
  resource: 'planruns',
  name,
  planRun: { plan: 'deploy', state, inputs, steps: [{ name: 'job', attempt }] },
});
const apply = (task: string, more = {}) => ({
  resource: 'configmaps',
  name: task,
  run: 'run',
  task,
  item: '',
  ...more,
});
const job = (name: string, more = {}) => apply('job', { resource: 'jobs', name, verb: 'create', ...more });
const ends = (name: string, outcome: string) =>
  apply('job', { resource: 'pods', name: `${name}-x`, by: 'kubernetes', outcome });
const foreign = { resource: 'configmaps', name: 'theirs', by: 'user', foreign: true };
const removal = (task: string) => ({ resource: 'configmaps', name: `s1-${task}`, verb: 'delete' });
const edit = apply('mark', { by: 'user', edited: true, answeredAt: 5.5 });
const command = (pid: number) => [
  apply('job', { resource: 'commands', name: `s1-${pid}`, verb: 'create' }),
  apply('job', { resource: 'commands', name: `s1-${pid}`, by: 'kubernetes', outcome: 'succeeded' }),
];
const commands = {
  plans: { deploy: { phases: [{ name: 'main', steps: [step('job', 'exec', { retries: 1 })] }] } },
};
const marks = {
  plans: {
    deploy: { phases: [{ name: 'main', steps: [step('a', 'mark'), step('b', 'mark'), step('job', 'job')] }] },
  },
};
const marked = [record('IN_PROGRESS'), apply('a'), apply('b')];
const checkpoint = (more = {}) => ({
  checkpoints: [{ at: 99, wanted: { A: 0, B: 0, version: 1 }, generation: 1, ...more }],
});

const begun = [record('IN_PROGRESS'), job('j1')];
const succeeded = [...begun, ends('j1', 'succeeded')];
const rest = [apply('mark'), apply('last'), record('COMPLETE', 1)];
const sound = [...succeeded, ...rest];
const failed = [...begun, ends('j1', 'failed'), apply('last'), record('FAILED')];
const retried = (...between) => [...begun, ...between, job('j2'), ends('j2', 'succeeded'), ...rest];

function defectsOf(events: object[], more = {}) {
  const writes = events.map((event, at) => ({ at: at + 1, by: 'kplan', verb: 'update', ...event }) as Write);
  const story: Story = {
    name: 's1',
    plans: { deploy: plan },
    writes,
    checkpoints: [],
    leftObjects: [],
    leftRuns: [],
  };
  return [...new Set(check({ ...story, ...more }).map(({ defect }) => defect))];
}

test.for<[string, object[], object?]>([
  ['a run in order', [foreign, ...sound], checkpoint()],
  ['a failure that shows, with finally after it', failed, checkpoint({ failedRun: 'run' })],
  ['a retry with a Job of its own', retried(ends('j1', 'failed'), record('IN_PROGRESS', 2))],
  ['the pruning of an object that no plan yields', [...sound, removal('odd')], checkpoint()],
  ['the removal of everything after an uninstall', [...sound, removal('mark')], { uninstalledAt: 6.5 }],
  ['a ConfigMap applied again after a later one', [...marked, apply('a'), apply('b')], marks],
  ['an edit that the run undid', [...succeeded, apply('mark'), edit, ...rest]],
  [
    'a command for each attempt',
    [begun[0]!, ...command(1), record('IN_PROGRESS', 2), ...command(2)],
    commands,
  ],
])('the checker passes %s', ([, events, more]) => {
  expect(defectsOf(events, more)).toEqual([]);
});

test.for<[string, string, object[], object?]>([
  ['false COMPLETE', 'a failed Job', [...begun, ends('j1', 'failed'), ...rest]],
  ['false COMPLETE', 'a step left out', [...succeeded, apply('last'), record('COMPLETE')]],
  [
    'false COMPLETE',
    "another run's Job",
    [record('IN_PROGRESS'), { ...ends('j0', 'succeeded'), run: 'old' }, ...rest],
  ],
  ['false COMPLETE', 'a failure rewritten', [...failed, record('COMPLETE')]],
  ['false COMPLETE', 'an edit before the last write', [...succeeded, apply('mark'), edit, ...rest.slice(1)]],
  ['a wanted object was deleted', 'by kplan', [...sound, removal('mark')]],
  [
    'a wanted object was deleted',
    'by garbage collection',
    [...sound, { ...removal('mark'), by: 'kubernetes' }],
  ],
  [
    'lost change',
    'an object that no plan yields',
    [apply('odd', { name: 's1-odd', verb: 'create' }), ...sound],
    checkpoint(),
  ],
  ['ran twice', 'a command in one attempt', [begun[0]!, ...command(1), ...command(2)], commands],
  [
    'ran twice',
    'a command beside itself',
    [record('IN_PROGRESS', 2), command(1)[0]!, ...command(2)],
    commands,
  ],
  ['ran twice', 'a run after a restore', sound, { restores: [{ from: 3.5, to: 9 }] }],
  ['second Job', 'two in one attempt', retried(ends('j1', 'failed'))],
  ['second Job', 'attempts that overlap', retried(record('IN_PROGRESS', 2))],
  ['second Job', 'one made again', [...succeeded, record('IN_PROGRESS', 2), job('j1')]],
  ['broken order', 'a step that did not wait', [...begun, apply('mark'), ends('j1', 'succeeded')]],
  ['broken order', 'a finished task repeated', [...succeeded, apply('mark'), apply('last'), apply('mark')]],
  ['broken order', 'a repeat with other content', [...marked, apply('a', { data: { A: 'v1' } })], marks],
  ['broken order', 'a repeat after a Job', [...marked, job('j1'), apply('a')], marks],
  [
    'broken order',
    "a repeat over a later task's write",
    [...marked, apply('b', { name: 'a' }), apply('a')],
    marks,
  ],
  [
    'broken order',
    'a repeat that undoes a delete',
    [...marked, { name: 'a', verb: 'delete' }, apply('a', { verb: 'create' })],
    marks,
  ],
  ['broken order', 'finally beside a Job', [...begun, apply('last')]],
  ['broken order', 'a step whose condition is false', [...succeeded, apply('odd'), ...rest]],
  ['broken order', 'a write after the end', [...sound, apply('last')]],
  [
    'broken order',
    'two runs at once',
    [...begun, record('IN_PROGRESS', 1, 'next'), job('j2', { run: 'next' })],
  ],
  ['lost change', 'a value never rolled out', sound, checkpoint({ wanted: { A: 0, B: 1, version: 1 } })],
  ['lost change', 'a spec behind an older failure', failed, checkpoint({ failedRun: 'run', generation: 2 })],
  ['lost change', 'a failure that does not show', failed, checkpoint()],
  ['lost change', 'an object that outlives the uninstall', sound, { leftObjects: ['mark'] }],
  ['foreign object touched', 'a write', [foreign, { name: 'theirs' }]],
  ['foreign object touched', 'a collection', [foreign, { name: 'theirs', by: 'kubernetes', verb: 'delete' }]],
  ['run left hanging', 'no progress', begun, { stuck: 'no progress' }],
  ['run left hanging', 'a run that outlives its Instance', begun, { leftRuns: ['run'] }],
  ['run left hanging', 'a Job that outlives its run', [...begun, record('CANCELLED')]],
])('the checker finds %s: %s', ([defect, , events, more]) => {
  expect(defectsOf(events, more)).toContain(defect);
});

test('the checker imports nothing from the product', async () => {
  const files = (await readdir(new URL('.', import.meta.url))).filter((name) => !name.endsWith('.test.ts'));
  for (const file of [...files, '../plans.ts', '../dice.ts'])
    expect(await readFile(new URL(file, import.meta.url), 'utf8')).not.toMatch(/from '\.\.\/\.\.\//);
});

test.for(Object.keys(plants) as PlantName[])('the line for the plant %s is still there', async (name) => {
  const [source] = (await plantedSources([name])).values();
  expect(source).not.toContain(plants[name].line);
});
