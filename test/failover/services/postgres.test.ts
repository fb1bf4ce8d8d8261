import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { postgres } from './postgres.ts';

test('the wrong choice can be planted in exactly one place of the operator', () => {
  const { file, from, to } = postgres.plants['wrong-choice']!.edit!;
  expect(readFileSync(`operators/postgres/${file}`, 'utf8').split(from)).toHaveLength(2);
  expect(to).not.toBe(from);
});
