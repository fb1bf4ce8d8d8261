export const START = Date.parse('2030-01-01T00:00:00Z');

export const at = (seconds) => new Date(START + seconds * 1000).toISOString();

export const during = (from, to?) => ({
  startedAt: at(from),
  ...(to === undefined ? {} : { finishedAt: at(to) }),
});

export function runWith(status): import('../../../../engine/api/kplan-objects.ts').PlanRun {
  return {
    apiVersion: 'kplan.dev/v1',
    kind: 'PlanRun',
    metadata: { name: 'db-check-1', namespace: 'shop' },
    spec: { instance: 'db', plan: 'check' },
    status: { startedAt: at(0), ...status },
  };
}

/** A step with one task of the same name and state. */
export function step(name, state, fields = {}, task = {}) {
  return { name, state, attempt: 1, ...fields, tasks: [{ name, state, ...task }] };
}

export function runOfSteps(state, steps, status = {}) {
  return runWith({ state, phases: [{ name: 'main', state, steps }], ...status });
}

export function job(fields) {
  return {
    name: 'db-probe-4f2a1',
    uid: 'u',
    step: 'main/probe',
    task: 'probe',
    attempt: 1,
    ...during(0, 7),
    ...fields,
  };
}

const failure = 'Job db-probe-4f2a1: container check exited with 1';

export const failedRun = runOfSteps(
  'FAILED',
  [
    step(
      'probe',
      'FAILED',
      { ...during(0, 7.1), message: failure },
      { message: failure, log: ['db-2 is down'] },
    ),
    step('report', 'PENDING'),
  ],
  {
    ...during(0, 7.2),
    message: `main/probe: ${failure}`,
    jobs: [
      job({ result: 'Failed', reason: 'container check exited with 1', exitCode: 1, log: ['db-2 is down'] }),
    ],
  },
);

export const completeRun = runOfSteps(
  'COMPLETE',
  [
    step('probe', 'COMPLETE', during(0, 7), { outputs: { URI: 'db:2181', PORTS: [1, 2] } }),
    step('extra', 'SKIPPED', { ...during(7, 7), message: 'its condition is false' }),
  ],
  {
    ...during(0, 10),
    message: 'Serving at db:2181',
    jobs: [job({ result: 'Succeeded', exitCode: 0, log: ['1', '2', '3', '4'] })],
    finalCheck: { state: 'COMPLETE', ...during(7, 8) },
    finally: [step('tidy', 'COMPLETE', during(8, 10))],
    warnings: ['PodDisruptionBudget db selects no pods'],
  },
);

/** A rollout that looked at the cluster, ran a Job and skipped a step. */
export function rollout(status = {}) {
  const steps = [
    step('look', 'COMPLETE', during(0, 1), {
      kind: 'Wait',
      message: 'the condition holds',
      outputs: { exist: false },
    }),
    step('probe', 'COMPLETE', during(1, 7), { kind: 'Apply', outputs: { URI: 'db.shop:2181' } }),
    step('extra', 'SKIPPED', during(7, 7)),
  ];
  const jobs = [job({ result: 'Succeeded', exitCode: 0, log: ['noise'] })];
  const finalCheck = { state: 'COMPLETE', ...during(7, 8) };
  return runOfSteps('COMPLETE', steps, {
    ...during(0, 8),
    inputs: { lifecycle: true },
    jobs,
    finalCheck,
    ...status,
  });
}

export function waitingRun(message, fields = {}, task = {}) {
  return runOfSteps(
    'IN_PROGRESS',
    [step('app', 'IN_PROGRESS', { ...during(0), message, ...fields }, { message, since: at(2), ...task })],
    { message },
  );
}
