import { expect, test } from 'vitest';
import { podTemplateOf } from '../../../../engine/health/pods/pod-template.ts';
import { object } from '../sample-objects.ts';

const template = { spec: { containers: [] } };

test.each([
  ['apps/v1/DaemonSet', { template }, template],
  ['batch/v1/CronJob', { jobTemplate: { spec: { template } } }, template],
  ['batch/v1/CronJob', { template }, undefined],
  ['example.com/v1/Deployment', { template }, undefined],
])('the pod template of %s with spec %j', (type, spec, found) => {
  expect(podTemplateOf(object(type, { spec }))).toBe(found);
});
