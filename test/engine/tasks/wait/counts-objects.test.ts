import { expect, test } from 'vitest';
import { countsObjects } from '../../../../engine/tasks/wait/counts-objects.ts';

test.for([
  ['size(objects) == 0', true],
  ['objects.size() == params.N && objects.all(o, o.ready)', true],
  ['size(objects) == 0 // all gone', true],
  ['objects == []', true],
  ['size(objects.filter(o, o.busy).map(o, o.name)) == 0', true],
  ['objects.filter(o, o.busy).size() < 2', true],
  ['objects.all(o, o.ready)', false],
  ['objects.all(o, o.ready) == true', false],
  ['objects.all(o, o.status.loadBalancer.ingress.size() > 0)', false],
  ['objects.all(o, o.peers == size(objects))', false],
  ['objects.all(o, o.ready) && params.NAMES.size() > 0', false],
  ['objects.all(o, o.note != "size(objects)")', false],
] as const)('%s counts the objects: %s', ([expression, expected]) => {
  expect(countsObjects(expression)).toBe(expected);
});
