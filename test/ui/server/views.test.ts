import { expect, test } from 'vitest';
import { dangersOf } from '../../../ui/server/actions/dangers.ts';
import { toJson } from '../../../ui/server/http/json.ts';
import { LineBatches } from '../../../ui/server/streams/logs.ts';
import { diffViewOf } from '../../../ui/server/views/diff.ts';
import { rowOf } from '../../../ui/server/views/row.ts';
import { runViewOf } from '../../../ui/server/views/run.ts';

const [EARLY, LATE] = ['2026-01-01T00:00:00Z', '2026-01-02T00:00:00Z'];
const ready = (reason = 'RolledOut') => ({
  type: 'Ready',
  status: reason === 'RolledOut' ? 'True' : 'False',
  reason,
  message: 'why',
});
const instanceWith = (status = {}, spec = {}, metadata = {}) => ({
  metadata: { name: 'db', namespace: 'shop', generation: 1, ...metadata },
  spec: { operatorVersion: 'db-1', ...spec },
  status: { observedGeneration: 1, conditions: [ready()], ...status },
});
const runWith = (status: object) => ({
  metadata: { name: 'r', namespace: 'shop' },
  spec: { instance: 'db', plan: 'work' },
  status,
});
const waitingIn = (task: object) =>
  runWith({
    state: 'IN_PROGRESS',
    phases: [
      {
        name: 'main',
        steps: [
          { name: 's', state: 'IN_PROGRESS', tasks: [{ state: 'IN_PROGRESS', message: 'waits', ...task }] },
        ],
      },
    ],
  });
const failedEarlier = {
  planResults: [
    { plan: 'backup', lastFailure: EARLY },
    { plan: 'deploy', lastSuccess: LATE },
  ],
};

test.for([
  ['ready', undefined, instanceWith()],
  ['progressing', 'no executor has read this spec yet', instanceWith({}, {}, { generation: 2 })],
  ['progressing', 'plan work: waits', instanceWith(), waitingIn({})],
  ['approval', 'plan work: waits', instanceWith(), waitingIn({ approval: 'a' })],
  ['unhealthy', 'plan work: waits', instanceWith(), waitingIn({ problem: { type: 'ImagePull' } })],
  ['unhealthy', 'why', instanceWith({ conditions: [ready('Unhealthy')] })],
  [
    'failed',
    'plan deploy: why',
    instanceWith({
      conditions: [{ ...ready('PlanFailed'), message: 'plan deploy did not complete (run r): why' }],
    }),
  ],
  ['failed', 'why', instanceWith({ conditions: [ready('CheckFailed')] })],
  [
    'warning',
    'drift: edited',
    instanceWith({ conditions: [ready(), { type: 'Drifted', status: 'True', message: 'edited' }] }),
  ],
  [
    'warning',
    'the last run of plan backup failed',
    instanceWith(failedEarlier, { schedules: [{ plan: 'backup' }] }),
  ],
  ['ready', undefined, instanceWith(failedEarlier)],
  ['suspended', 'no run starts while spec.suspend is set', instanceWith({}, { suspend: true })],
  ['deleting', undefined, instanceWith({}, {}, { deletionTimestamp: LATE })],
])('a row is %s, with the cause %s', ([state, cause, instance, run]) => {
  expect(rowOf(instance, { runs: run ? [run] : [], now: 0 })).toMatchObject({ state, cause });
});

test('a row does not show an earlier success as the run of a cancelled rollout', () => {
  const lastRun = (status: object) =>
    rowOf(instanceWith({ ...failedEarlier, ...status }), { runs: [], now: 0 }).lastRun;
  expect(lastRun({})).toMatchObject({ plan: 'deploy', state: 'COMPLETE' });
  expect(lastRun({ failedRun: 'r', owed: ['deploy'] })).toBeUndefined();
});

test('a failed run offers no resume once its plan has run again', () => {
  const [failed, later] = [runWith({ state: 'FAILED' }), runWith({ state: 'COMPLETE' })];
  const actions = (runs: object[]) =>
    runViewOf(failed, { instance: instanceWith(), runs }, { readOnly: false, clusterFlags: [] }).actions;
  expect(actions([{ ...later, spec: { plan: 'other' } }, failed])).toEqual(['resume']);
  expect(actions([later, failed])).toEqual([]);
});

const viewOf = (status: object, plans: object[] = []) => {
  const run = runWith(status);
  return runViewOf(
    run,
    { instance: instanceWith(), runs: [run], pkg: { plans } },
    { readOnly: false, clusterFlags: [] },
  );
};

test('the proof has only the Jobs that succeeded, and the objects whose health the final check judged', () => {
  const status = {
    state: 'COMPLETE',
    finalCheck: { state: 'COMPLETE', finishedAt: LATE },
    jobs: ['Failed', 'Succeeded'].map((result) => ({ name: result, result })),
    applied: [{ kind: 'StatefulSet', objects: { applied: 'uid/3/fields', scaled: 'uid/4/-' } }],
  };
  expect(viewOf(status).proof).toMatchObject({
    jobs: [{ name: 'Succeeded' }],
    healthy: [{ name: 'applied', generation: 3 }],
    checkedAt: LATE,
  });
  expect(viewOf({ ...status, finalCheck: undefined }).proof.healthy).toEqual([]);
  expect(viewOf({ ...status, state: 'FAILED' }).proof).toBeUndefined();
});

test('a called plan has its own strategy and Jobs, a message is said once, and each undo has an ID of its own', () => {
  const failed = { state: 'FAILED', message: 'it broke' };
  const stepOf = (name: string) => ({ name, ...failed, tasks: [{ name: 'task', ...failed }] });
  const call = { plan: 'inner', ...failed, phases: [{ name: 'both', ...failed, steps: [stepOf('probe')] }] };
  const { nodes } = viewOf(
    {
      ...failed,
      phases: [{ name: 'main', ...failed, steps: [{ name: 'check', ...failed, tasks: [], call }] }],
      undo: ['0', '1'].map((key) => ({
        step: 'main/add',
        key,
        steps: [{ name: 'remove', state: 'COMPLETE', tasks: [] }],
      })),
      jobs: [{ uid: 'job', step: 'main/check/both/probe', task: 'task' }],
    },
    [{ name: 'inner', phases: [{ name: 'both', strategy: 'parallel' }] }],
  );
  const flat = (each) => [each, ...each.children.flatMap(flat)];
  const all = nodes.flatMap(flat);
  expect(all.filter(({ strategy }) => strategy === 'parallel')).toMatchObject([{ name: 'both' }]);
  expect(all.filter(({ message }) => message)).toMatchObject([{ type: 'task', jobs: ['job'] }]);
  expect(new Set(all.map(({ id }) => id)).size).toBe(9);
});

const diffWith = (more: object) => ({
  plans: ['work'],
  parameters: [],
  objects: [],
  actions: [],
  staying: [],
  ...more,
});
const changed = (before: object, after?: object) =>
  diffWith({
    objects: [
      {
        kind: 'Deployment',
        name: 'web',
        action: after ? 'change' : 'prune',
        before: { spec: before },
        after: after && { spec: after },
      },
    ],
  });
const doing = (task: string, description: string, plans = ['work']) =>
  diffWith({ plans, actions: [{ task, description, certain: true }] });

test.for([
  [undefined, [/cannot work out/]],
  [changed({}), [/deletes Deployment web/]],
  [changed({ replicas: 3 }, { replicas: 1 }), [/down from 3 to 1/]],
  [changed({ replicas: 1 }, { replicas: 3 }), []],
  [changed({ template: 1 }, { template: 2 }), [/replaces the pods/]],
  [doing('Apply', 'run Job restore'), [/run Job restore, which can change or delete data/]],
  [doing('Apply', 'run Job probe', ['check']), []],
  [doing('Delete', 'delete Pod a', ['check']), [/delete Pod a/]],
  [doing('Sleep', 'sleep for 1s'), []],
  [doing('of-a-child', 'something new'), [/something new/]],
])('dangers %#', ([diff, expected]) => {
  const pkg = {
    tasks: ['Apply', 'Delete', 'Sleep'].map((kind) => ({ name: kind, kind })),
    plans: [{ name: 'check', check: true }],
  };
  expect(dangersOf(diff, pkg)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});

test("the diff of a chart's objects shows what differs, and none of its texts", () => {
  const diff = changed({ env: ['old-value', 'same-value'] }, { env: ['new-value', 'same-value'] });
  diff.objects[0].refused = 'Invalid value: "new-value"';
  const shown = (given, kind: string) =>
    JSON.stringify(diffViewOf(given, { tasks: [{ name: 'app', kind }] }));
  expect(shown(diff, 'Apply')).toContain('new-value');
  expect(shown(diff, 'Helm')).toMatch(/"added"[^}]*hidden, changed/);
  expect(shown(diff, 'Helm')).not.toContain('-value');
  expect(shown(changed({ env: ['old-value'] }), 'Operator')).not.toContain('-value');
});

test('control characters are made visible, except in what a form sends back', () => {
  const text = 'a\u202eb\u001b[31m\nc';
  const field = { generated: false, value: text, choices: [text] };
  const visible = 'a\\u202eb\nc';
  expect(JSON.parse(toJson({ lines: [text], output: { value: text }, field }))).toEqual({
    lines: [visible],
    output: { value: visible },
    field,
  });
});

test('a flood of log lines keeps the last ones, and counts the others', () => {
  const sent = [];
  const batches = new LineBatches({ send: (event) => sent.push(event) });
  batches.begin('job');
  for (let line = 1; line <= 100_000; line += 1) batches.add('job', String(line));
  batches.flush();
  expect(sent).toMatchObject([{ dropped: 95_000 }]);
  expect([sent[0].lines[0], sent[0].lines.at(-1)]).toEqual(['95001', '100000']);
});
