import { expect, test } from 'vitest';
import { FINALIZER } from '../../../../engine/api/labels.ts';
import { describeObstacle } from '../../../../engine/operations/waiting/obstacles.ts';

const deletionTimestamp = '2026-01-01T00:00:00Z';

test.each([
  [
    "another controller's finalizer",
    { metadata: { deletionTimestamp, finalizers: ['example.com/hold'] } },
    /finalizer \(example.com\/hold\).*kubectl get instances.kplan.dev db -n shop/,
  ],
  [
    'a failed cleanup',
    {
      metadata: { deletionTimestamp, finalizers: [FINALIZER] },
      status: { deleting: true, failedRun: 'db-cleanup-1' },
    },
    /cleanup did not complete \(run db-cleanup-1\).*kplan uninstall --force/,
  ],
  [
    'a failed plan',
    { status: { owed: ['deploy'], failedRun: 'db-deploy-1' } },
    /plan deploy did not complete \(run db-deploy-1\). kplan plan resume/,
  ],
  [
    'a run that cannot start',
    { runs: [{ metadata: { name: 'db-backup-1' } }] },
    /run db-backup-1 has not started: Instance db has not been rolled out.*kplan doctor --instance db -n shop/,
  ],
  ['an invalid spec', { status: { specError: 'SIZE must be a number' } }, /^SIZE must be a number$/],
  ['anything else', {}, /no run that this command can execute.*kplan doctor --instance db -n shop/],
])('an idle Instance says what is stuck: %s', (_, { metadata, status, runs = [] }, expected) => {
  const instance = { metadata: { name: 'db', namespace: 'shop', ...metadata }, spec: {}, status };
  expect(describeObstacle({ state: 'idle', instance }, runs)).toMatch(expected);
});
