import { setImmediate as nextTurn } from 'node:timers/promises';
import { pino } from 'pino';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import type { Instance, PlanRun } from '../../../../engine/api/kplan-objects.ts';
import { Events } from '../../../../engine/controller/reporting/events.ts';
import { Metrics } from '../../../../engine/controller/reporting/metrics.ts';
import { Reporter } from '../../../../engine/controller/reporting/reporter.ts';
import type { Cluster } from '../../../../engine/kube/cluster.ts';

const metadata = { name: 'db', namespace: 'shop' };
const instance = { apiVersion: 'kplan.dev/v1', kind: 'Instance', metadata } as Instance;

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout'] }));
afterEach(() => void vi.useRealTimers());

/** Notes the reason of each Event that is sent, and refuses them all. */
function refusedEvents() {
  const sent: string[] = [];
  const create = ({ reason }) => Promise.reject(new Error(`no room for Event ${sent.push(reason)}`));
  return { sent, events: new Events({ now: Date.now, create } as unknown as Cluster) };
}

test('a backlog of Events sheds the normal ones first, and ends even if the server refuses them', async () => {
  const { sent, events } = refusedEvents();
  for (const type of ['Normal', 'Warning'] as const)
    for (let count = 0; count < 2000; count++) events.emit(instance, { type, reason: type, message: '' });
  vi.runAllTimers();
  await Promise.resolve();
  expect(sent).toHaveLength(4);
  await nextTurn();
  events.emit(instance, { type: 'Normal', reason: 'Later', message: '' });
  vi.runAllTimers();
  await nextTurn();
  expect(sent).toEqual([...Array(500).fill('Normal'), ...Array(500).fill('Warning'), 'Later']);
});

test.for([
  [false, ['RunStarted', 'RunComplete', 'RunStarted', 'AwaitingApproval', 'RunFailed']],
  [true, ['AwaitingApproval', 'RunFailed']],
] as const)('with a backlog of Instances %s, runs write %j', async ([hasBacklog, reasons]) => {
  const { sent, events } = refusedEvents();
  const reporter = new Reporter(pino({ enabled: false }), events, new Metrics(), () => hasBacklog);
  for (const state of ['IN_PROGRESS', 'COMPLETE', 'IN_PROGRESS', 'AWAITING_APPROVAL', 'FAILED'])
    reporter.run(
      { metadata, spec: { instance: 'db', plan: 'deploy' }, status: { state } } as PlanRun,
      instance,
    );
  vi.runAllTimers();
  await nextTurn();
  expect(sent).toEqual(reasons);
});
