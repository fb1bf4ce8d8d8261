import { expect, test } from 'vitest';
import { adviceFor, adviceForRun } from '../../../../engine/api/explain/advice.ts';
import { commandText } from '../../../../engine/api/explain/command.ts';
import { INPUTS, jobs, problem, runOf } from './runs.ts';

const { install, update, repair, trigger } = INPUTS;
const commands = (advice) =>
  advice.map(({ command }) =>
    commandText(command)
      .replace(/( --instance db)? -n shop$/, '')
      .replace(/^kplan /, ''),
  );

const CORRECT = ['upgrade PACKAGE', 'update -p NAME=VALUE'];
const BACK = ['update -p NAME=VALUE', 'rollback'];
const LOGS = 'kubectl logs db-0 -c c --previous';
const image = problem('ImagePull');
const secret = (more = {}) => problem('MissingObject', { kind: 'Secret', name: 'auth', ...more });
const bySource = { metadata: { annotations: { 'kplan.dev/requested-by': '{"via":"source"}' } } };

test.each([
  ['a bad image after a good rollout', runOf(update, 'IN_PROGRESS', image), BACK],
  ['a bad image that timed out', runOf(update, 'FAILED', image), BACK],
  [
    "a bad image at the plan's timeout",
    runOf(update, 'CANCELLED', image, { stop: { reason: 'Timeout' } }),
    BACK,
  ],
  ['a bad image in a first install', runOf(install, 'FAILED', image), CORRECT],
  ['a bad image with no change to go back from', runOf(repair, 'FAILED', image), CORRECT],
  ['a bad image from a changed ConfigMap', runOf(update, 'FAILED', image, bySource), CORRECT],
  [
    'a bad image in a triggered run',
    runOf(trigger, 'IN_PROGRESS', image),
    ['plan cancel --run r1', ...CORRECT],
  ],
  ['a crash loop', runOf(update, 'FAILED', problem('CrashLoop')), [LOGS, ...BACK]],
  [
    'a pod that fits no node',
    runOf(install, 'FAILED', problem('Unschedulable')),
    ['kubectl describe pod db-0', 'plan resume', ...CORRECT],
  ],
  [
    'a Job that fitted no node, and is gone',
    runOf(install, 'FAILED', problem('Unschedulable'), jobs('Stopped')),
    ['plan resume', ...CORRECT],
  ],
  [
    'a pod that is still starting',
    runOf(update, 'IN_PROGRESS', problem('Probe')),
    ['kubectl logs db-0 -c c', 'plan resume'],
  ],
  [
    'a pod that never became ready',
    runOf(update, 'FAILED', problem('Probe')),
    ['kubectl logs db-0 -c c', 'plan resume', ...BACK],
  ],
  [
    'a missing Secret',
    runOf(update, 'IN_PROGRESS', secret({ neededKeys: ['pw'] })),
    ['kubectl create secret generic auth --from-literal=pw=VALUE', 'plan resume'],
  ],
  [
    'a missing key',
    runOf(install, 'FAILED', secret({ key: 'pw' })),
    [`kubectl patch secret auth -p '{"stringData":{"pw":"VALUE"}}'`, 'plan resume'],
  ],
  [
    'a missing permission',
    runOf(install, 'FAILED', { problem: { type: 'Forbidden' } }),
    ['doctor', 'plan resume'],
  ],
  [
    'a failed Job of a rollout',
    runOf(update, 'FAILED', {}, jobs('Failed')),
    ['plan logs --run r1', ...BACK, 'plan resume'],
  ],
  [
    'a failed Job beside a starting pod',
    runOf(trigger, 'FAILED', problem('Probe'), jobs('Failed')),
    ['plan logs --run r1', 'plan resume --run r1'],
  ],
  [
    'a manifest that the server refuses',
    runOf(update, 'FAILED', {}, { step: { permanent: true } }),
    ['plan resume', ...BACK],
  ],
  ['a cancelled rollout', runOf(update, 'CANCELLED'), ['rollback', 'plan resume']],
  [
    'a superseded rollout',
    runOf(update, 'CANCELLED', image, { stop: { reason: 'Superseded' } }),
    ['plan status --wait'],
  ],
  [
    'an interrupted run',
    runOf(trigger, 'CANCELLED', image, { stop: { reason: 'Superseded' } }),
    ['plan history'],
  ],
  ['an approval', runOf(trigger, 'AWAITING_APPROVAL', { approval: 'a' }), ['plan approve']],
  ['any other wait', runOf(trigger, 'IN_PROGRESS'), ['plan resume --run r1']],
  [
    'a message that only sounds like a bad image',
    runOf(update, 'IN_PROGRESS', { message: 'cannot pull image (ImagePullBackOff)' }),
    ['plan resume'],
  ],
  ['a complete run', runOf(update, 'COMPLETE'), []],
])('the advice for %s', (_name, run, expected) => {
  expect(commands(adviceForRun(run))).toEqual(expected);
});

test('a run that is being executed needs no resume', () => {
  const advice = (task) => commands(adviceForRun(runOf(install, 'IN_PROGRESS', task), { hasExecutor: true }));
  expect(advice({})).toEqual([]);
  expect(advice(secret())).toEqual(['kubectl create secret generic auth --from-literal=KEY=VALUE']);
});

const failed = runOf(update, 'FAILED', image);
test.each([
  ['whose rollout failed', {}, { owed: ['deploy'], failedRun: 'r1' }, failed, BACK],
  ['that was rolled out after that failure', {}, {}, failed, []],
  ['whose spec was refused', {}, { specError: 'no', previous: {} }, undefined, [...CORRECT, 'rollback']],
  ['whose spec nobody has read', {}, { observedGeneration: 0 }, failed, ['update']],
  [
    'that is suspended with work to do',
    { suspend: true },
    { owed: ['deploy'] },
    undefined,
    [`kubectl patch instances.kplan.dev db --type=merge -p '{"spec":{"suspend":false}}'`],
  ],
  ['that is suspended with nothing to do', { suspend: true }, {}, runOf(update, 'COMPLETE'), []],
])('the advice for an Instance %s', (...[, spec, status, run, expected]) => {
  const metadata = { name: 'db', namespace: 'shop', generation: 1 };
  const instance = { metadata, spec, status: { observedGeneration: 1, ...status } };
  expect(commands(adviceFor(instance as never, run, false))).toEqual(expected);
});

test('a command reaches the same cluster, and a shell takes each word as it is', () => {
  const command = { program: 'kubectl' as const, words: ['logs', 'a;b'], namespace: 'shop' };
  expect(commandText(command, ['--context', "ann's $HOME"])).toBe(
    String.raw`kubectl logs 'a;b' -n shop --context 'ann'\''s $HOME'`,
  );
});

test.for([
  ['FAILED', ['get triggers']],
  ['SKIPPED', []],
] as const)("a trigger's run that is %s is not to be resumed", ([state, expected]) => {
  const spec = { instance: 'db', plan: 'failover', trigger: { name: 'down' } };
  const run = { metadata: { name: 'r1', namespace: 'shop' }, spec, status: { state, message: 'why' } };
  expect(commands(adviceForRun(run as never))).toEqual(expected);
});
