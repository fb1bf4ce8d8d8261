import { expect, test } from 'vitest';
import { kubernetesRelease } from './release.ts';

test.for([
  ['', '1.34.3'],
  ['1.30', '1.30.3'],
  ['1.30.3', '1.30.3'],
])('KPLAN_TEST_KUBERNETES=%s starts %s', ([wanted, release]) => {
  expect(kubernetesRelease(wanted)).toBe(release);
});

test.for(['1.3', '1.31', '1'])('KPLAN_TEST_KUBERNETES=%s is refused', (wanted) => {
  expect(() => kubernetesRelease(wanted)).toThrow('choose from 1.30.3, 1.34.3');
});
