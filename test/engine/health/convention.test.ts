import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge } from '../../../engine/health/judge.ts';
import { condition, object, timeAt } from './sample-objects.ts';

const verdictOf = (status, { kind = 'Widget', spec = {} } = {}) => {
  const { state, unproven, reason } = judge(object(`example.com/v1/${kind}`, { spec, status }));
  return { verdict: unproven ? 'unproven' : state, reason };
};
const having = (...conditions) => ({ conditions });
const ready = condition('Ready');
const at = (seconds: number) => ({ lastTransitionTime: timeAt(seconds) });

test.for([
  [having(condition('Available')), 'healthy'],
  [having(condition('AllReplicasReady'), condition('NoWarnings', 'False')), 'healthy'],
  [having(condition('example.com/app-ready', true)), 'healthy'],
  [having(ready, condition('Active', 'False', { reason: 'ScalerNotActive' })), 'healthy'],
  [having(ready, condition('BackupReady', 'False', { reason: 'Disabled' })), 'healthy'],
  [having(ready, condition('UpdateAvailable', 'False')), 'healthy'],
  [having(ready, condition('LastBackupSucceeded', 'False')), 'healthy'],
  [having(ready, condition('Progressing', 'True', { reason: 'NewReplicaSetAvailable' })), 'healthy'],
  [having(condition('Ready', 'True', at(9)), condition('Ready', 'False', at(1))), 'healthy'],
  [{ conditions: { Ready: { status: 'True' } } }, 'healthy'],
  [{ members: [having(ready), having(ready)] }, 'healthy'],
  [{ phase: 'Running' }, 'healthy'],
  [{ state: 'ready', backup: { state: 'Disabled' } }, 'healthy'],
  [{ state: 'CLUSTER_IN_SYNC' }, 'healthy'],
  [{ ready: true, history: [{ phase: 'Failed' }] }, 'healthy'],
  [{ replicas: 3, readyReplicas: 3 }, 'healthy'],
  [{ ready: '3/3' }, 'healthy'],
  ['Ready', 'healthy'],

  [having(ready, condition('LastReconcileSucceeded', 'False')), 'waiting', 'LastReconcileSucceeded=False'],
  [having(ready, condition('Degraded')), 'waiting', 'Degraded=True'],
  [having(ready, condition('Synced', 'False')), 'waiting', 'Synced=False'],
  [having(ready, condition('DiskUnhealthy')), 'waiting', 'DiskUnhealthy=True'],
  [having(ready, condition('NoErrors', 'False')), 'waiting', 'NoErrors=False'],
  [having(ready, condition('Progressing', 'True', { reason: 'Rolling' })), 'waiting', 'Progressing'],
  [having(ready, condition('Quorum', 'False', { reason: 'ElectionFailed' })), 'waiting', 'Quorum=False'],
  [having(ready, condition('Paused')), 'waiting', 'Paused=True'],
  [having(condition('Ready', 'False', at(9)), condition('Ready', 'True', at(1))), 'waiting', 'Ready=False'],
  [
    { ...having(ready), members: [having(condition('Ready', 'False'))] },
    'waiting',
    'members[0]: Ready=False',
  ],
  [{ ...having(ready), phase: 'Rebalancing' }, 'waiting', 'phase is Rebalancing'],
  [{ phase: 'NotReady', message: 'no leader' }, 'waiting', 'phase is NotReady: no leader'],
  [{ phase: 'Ready', health: 'yellow' }, 'waiting', 'health is yellow'],
  [{ phase: 'Running', proxy: { state: 'error' } }, 'waiting', 'proxy.state is error'],
  [{ phase: 'Running', error: { message: 'disk full' } }, 'waiting', 'error is disk full'],
  [{ phase: 'Running', ready: false }, 'waiting', 'ready is false'],
  [{ phase: 'Running', replicas: 3, readyReplicas: 2 }, 'waiting', 'readyReplicas is 2 of 3'],
  [{ replicas: 3, readyReplicas: 3, updatedReplicas: 1 }, 'waiting', 'updatedReplicas is 1 of 3'],
  [{ phase: 'Running', tasksReady: '0/1' }, 'waiting', 'tasksReady is 0/1'],
  [{ phase: 'Failed', observedGeneration: 1 }, 'waiting', 'has not seen'],
  [having(condition('Available', 'True', { observedGeneration: 1 })), 'waiting', 'has not seen'],
  [
    { parents: [having(condition('Accepted', 'True', { observedGeneration: 1 }))] },
    'waiting',
    'has not seen',
  ],
  [{}, 'waiting', 'has no status yet'],

  [{ phase: 'Failed', observedGeneration: 2, ...having(ready) }, 'failed', 'phase is Failed'],

  [{ observedGeneration: 2 }, 'unproven', '{observedGeneration: 2}'],
  [having(condition('Degraded', 'False')), 'unproven', 'Degraded=False'],
  [having(condition('Initialized')), 'unproven'],
  [{ replicas: 0, readyReplicas: 0 }, 'unproven'],
  [{ phase: 'Purple', proxy: { state: 'ready' } }, 'unproven', 'phase: Purple'],
])('the status %j is %s', ([status, verdict, reason = '']) => {
  expect(verdictOf(status)).toEqual({ verdict, reason: expect.stringContaining(reason) });
});

test('counts are held against the spec', () => {
  const status = { phase: 'Running', replicas: 3, readyReplicas: 3 };
  const verdicts = [2, 3, 5].map((replicas) => verdictOf(status, { spec: { replicas } }).verdict);
  expect(verdicts).toEqual(['waiting', 'healthy', 'waiting']);
  const pools = { nodeSets: [{ count: 3 }, { count: 2 }] };
  expect(verdictOf({ phase: 'Ready', availableNodes: 3 }, { spec: pools }).reason).toContain('3 of 5');
});

test('what runs to an end is not done while it is Running', () => {
  const verdicts = ['Running', 'Completed'].map(
    (phase) => verdictOf({ phase }, { kind: 'DbBackup' }).verdict,
  );
  expect(verdicts).toEqual(['waiting', 'healthy']);
});

test('an unproven reason names the rule to add, and shows no credential and no time', () => {
  const { reason } = verdictOf({ mode: 'a', adminPassword: 'hunter2', at: 'u:hunter2@db', seen: timeAt(5) });
  expect(reason).toContain('{mode: a, adminPassword: …, at: …}');
  expect(reason).toContain('health: [{apiVersion: example.com/v1, kind: Widget, healthy: CEL}]');
});

test('nothing else in a status outweighs Ready=False', () => {
  const key = fc.constantFrom(
    'phase',
    'state',
    'ready',
    'replicas',
    'readyReplicas',
    'nodes',
    'error',
    'message',
  );
  const rest = fc.dictionary(
    key,
    fc.oneof(fc.constantFrom('Running', true, 3), fc.jsonValue({ maxDepth: 2 })),
  );
  fc.assert(
    fc.property(rest, (fields) => {
      const status = { ...fields, ...having(condition('Available'), condition('Ready', 'False')) };
      expect(['waiting', 'failed']).toContain(verdictOf(status).verdict);
    }),
    { seed: 11, numRuns: 200 },
  );
});
