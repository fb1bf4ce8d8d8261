import { describe, expect, test } from 'vitest';
import { UnreachableError } from '../../../engine/kube/errors.ts';
import { NotYetError } from '../../../engine/kube/retry.ts';
import { Retries, RetryPolicies } from '../../../engine/reconcile/retries.ts';
import { InputError } from '../../../engine/util/errors.ts';

const lock = { lease: 'other', namespace: 'ns' };
const attempts = {
  busy: { state: 'busy', lock },
  idle: { state: 'idle' },
  declined: { state: 'declined', run: 'other' },
  missing: { state: 'blocked', error: new NotYetError('no OperatorVersion') },
  refused: { state: 'blocked', error: new InputError('a bad value') },
  outage: { state: 'failed', error: new UnreachableError('no answer') },
  bug: { state: 'failed', error: new TypeError('a bug') },
};

/** The actions for attempts that end at the given seconds. */
function actionsOf(policy, ...timeline: [string, number][]) {
  const retries = new Retries(policy, 0);
  return timeline.map(([name, second]) => retries.after(attempts[name], second * 1000).action);
}

test.each([
  ['busy', 'awaitLock', 'awaitLock', 'awaitLock'],
  ['idle', 'stop', 'retry', 'stop'],
  ['declined', 'stop', 'retry', 'stop'],
  ['missing', 'retry', 'retry', 'throw'],
  ['refused', 'retry', 'throw', 'throw'],
  ['outage', 'retry', 'retry', 'throw'],
  ['bug', 'retry', 'throw', 'throw'],
])('after %s the controller does %s, a command %s and a child %s', (name, ...expected) => {
  const { controller, command, child } = RetryPolicies;
  expect([controller, command, child].flatMap((policy) => actionsOf(policy, [name, 0]))).toEqual(expected);
});

describe('a command', () => {
  const actions = (...timeline: [string, number][]) =>
    actionsOf(RetryPolicies.command, ...timeline).join(' ');

  test('stops after ten seconds in which no executor works', () => {
    expect(actions(['declined', 0], ['missing', 5], ['idle', 11])).toBe('retry retry stop');
    expect(actions(['declined', 0], ['busy', 60], ['declined', 65])).toBe('retry awaitLock retry');
  });

  test('gives up after two minutes of one outage', () => {
    expect(actions(['outage', 10], ['outage', 100], ['outage', 131])).toBe('retry retry throw');
  });

  test('counts a new outage after an answer, or after a long run', () => {
    expect(actions(['outage', 0], ['busy', 60], ['outage', 110], ['outage', 200])).toBe(
      'retry awaitLock retry retry',
    );
    expect(actions(['outage', 0], ['outage', 3600])).toBe('retry retry');
  });
});

test('the controller backs off up to 15 seconds whatever the cause, and never gives up', () => {
  const retries = new Retries(RetryPolicies.controller, 0);
  for (let count = 0; count < 30; count++) {
    const next = retries.after(attempts[['missing', 'outage', 'bug'][count % 3]], count * 86_400_000);
    const most = Math.min(200 * 2 ** count, 15_000);
    expect(next.delay).toBeGreaterThanOrEqual(most / 2);
    expect(next.delay).toBeLessThanOrEqual(most);
  }
});
