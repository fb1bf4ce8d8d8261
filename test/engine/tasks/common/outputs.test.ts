import { expect, test } from 'vitest';
import { parseOutputs } from '../../../../engine/tasks/common/outputs.ts';

const nested = (depth: number) => `{"a":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;

test.for([
  ['A=1\r\nnoise\nB=x=y\n', { A: '1', B: 'x=y' }],
  ['ID=9007199254740993', { ID: '9007199254740993' }],
  [' {"n": 9007199254740991, "share": 0.5, "none": null}', { n: 2 ** 53 - 1, share: 0.5, none: null }],
  [nested(64), JSON.parse(nested(64))],
] as const)('outputs are read from %j', ([text, outputs]) => {
  expect(parseOutputs(text, 'Job a')).toEqual(outputs);
});

test.for([
  ['half an object', '{"a": 1', /not one whole JSON object/],
  ['a number that would be rounded', '{"offsets": [9007199254740993]}', /too large to keep exactly/],
  ['a number that is none', '{"a": -1e999}', /too large to keep exactly/],
  ['deep nesting', nested(65), /nested more than 64 deep/],
  ['nesting that would overflow the stack', nested(8000), /nested more than 64 deep/],
  ['too much', `A=${'x'.repeat(16 * 1024)}`, /larger than 16384 bytes/],
] as const)('%s is refused', ([, text, message]) => {
  expect(() => parseOutputs(text, 'Job a')).toThrow(message);
});
