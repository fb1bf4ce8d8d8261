import { expect, test } from 'vitest';
import { onlyInstance } from '../../cli/choose-instance.ts';
import type { Instance } from '../../engine/index.ts';

/** `parent>child` is a child Instance. */
function choose(...words: string[]) {
  const instances = words.map((word) => {
    const [name, parent] = word.split('>').reverse();
    return {
      metadata: { name, namespace: 'shop', labels: parent && { 'kplan.dev/instance': parent } },
    } as Instance;
  });
  return onlyInstance(instances, 'shop').metadata.name;
}

test.each([
  [['db'], 'db'],
  [['web>db', 'db>disk', 'web'], 'web'],
  [['gone>db'], 'db'],
  [['db>db'], 'db'],
])('of %j, %s is meant', (words, expected) => {
  expect(choose(...words)).toBe(expected);
});

test.each([
  [[], 'there is no Instance in namespace shop'],
  [['db', 'web'], 'has 2 Instances, so choose one with --instance: db, web'],
  [['gone>db', 'web', 'web>cache'], '--instance: db, web, cache'],
  [Array.from({ length: 25 }, (_, index) => `i${index}`), 'i19, and 5 more'],
])('of %j, none is chosen', (words, message) => {
  expect(() => choose(...words)).toThrow(message);
});
