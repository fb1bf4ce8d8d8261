// Runs with one step, for the tests of what kplan says about a run.
import type { PlanRun } from '../../../../engine/api/kplan-objects.ts';

export const values = (parameters = {}, more = {}) => ({ operatorVersion: 'app-1', parameters, ...more });

export const INPUTS = {
  install: { lifecycle: true, values: values() },
  update: { lifecycle: true, values: values({ IMAGE: 'bad' }), previous: values({ IMAGE: 'good' }) },
  repair: { lifecycle: true, values: values(), previous: values() },
  trigger: { values: values(), previous: values() },
};

export function runOf(inputs, state, task = {}, more = {}): PlanRun {
  const { step, metadata, ...status }: Record<string, object> = more;
  const steps = [
    { name: 'app', state, attempt: 1, tasks: [{ name: 'app', state, message: 'why', ...task }], ...step },
  ];
  return {
    metadata: { name: 'r1', namespace: 'shop', ...metadata },
    spec: { instance: 'db', plan: inputs.lifecycle ? 'deploy' : 'backup' },
    status: { state, message: 'why', inputs, phases: [{ name: 'main', state, steps }], ...status },
  } as PlanRun;
}

export const problem = (type, more = {}) => ({
  problem: { type, namespace: 'shop', pod: 'db-0', container: 'c', ...more },
});

export const jobs = (result, more = {}) => ({
  jobs: [{ name: 'j', step: 'main/app', task: 'app', attempt: 1, result, ...more }],
});
