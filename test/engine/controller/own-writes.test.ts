import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { DeferredEvents, ownWrite } from '../../../engine/controller/own-writes.ts';

const at = (version: number) => ({
  apiVersion: 'kplan.dev/v1',
  kind: 'Instance',
  metadata: { name: 'app', uid: 'one', resourceVersion: `${version}` },
});

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test.for([
  ['a watch that catches up', [8, 9, 10], [10]],
  ['a watch that passes our write', [9, 11], [11]],
  ['versions that went back with etcd', [3, 4], [4]],
] as const)('after our own write of version 10: %s', ([, events, accepted]) => {
  const deferred = new DeferredEvents();
  let known = ownWrite(at(10));
  const seen: number[] = [];
  const see = (version: number) => {
    if (deferred.defer(at(version), known, () => see(version))) return;
    known = at(version);
    seen.push(version);
  };
  events.forEach(see);
  vi.runAllTimers();
  expect(seen).toEqual(accepted);
});
