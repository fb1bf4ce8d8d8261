// Verification decides by these types which errors to report.
import { expect, test } from 'vitest';
import {
  MalformedError,
  SourceError,
  TypeClashError,
  YamlSyntaxError,
} from '../../../engine/template/source.ts';
import { render } from './fixture.ts';

test.for([
  ['a: [', YamlSyntaxError],
  ['a:\n\tb: 1', YamlSyntaxError],
  ['a: \u0001', YamlSyntaxError],
  ['a: 1\na: 2', MalformedError],
  ['a: !x && y', MalformedError],
  ['a: {{eq "3" 3}}', TypeClashError],
  ['a: {{lt 3 (list)}}', TypeClashError],
  ['a: {{lt 3 null}}', SourceError],
  ['a: {{lt null 3}}', SourceError],
] as const)('%j fails with exactly its type of error', ([text, type]) => {
  expect(() => render(text)).toThrow(expect.objectContaining({ constructor: type }));
});
