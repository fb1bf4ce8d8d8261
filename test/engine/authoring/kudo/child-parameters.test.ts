import { expect, test } from 'vitest';
import { childParameters } from '../../../../engine/authoring/kudo/tasks/child-parameters.ts';
import { Findings } from '../../../../engine/authoring/kudo/findings.ts';
import type { Parameter } from '../../../../engine/package/package.ts';

function handOver(template: string, type?: Parameter['type'], findings = new Findings()) {
  const parent: Parameter[] = [{ name: 'TEXT' }, { name: 'SIZE', type: 'integer' }];
  return childParameters(template, {
    parent,
    child: [{ name: 'P', type }],
    place: { file: 'p.yaml', line: 1 },
    findings,
  });
}

test.each<[string, Parameter['type'], unknown]>([
  ['"3"', 'integer', 3],
  ['3', 'string', '3'],
  ['yes', 'boolean', true],
  ['[1, "{{instance.name}}"]', 'array', [1, '{{instance.name}}']],
  ['"[1, 2]"', 'array', [1, 2]],
  ['{{params.SIZE}}', 'integer', '{{params.SIZE}}'],
  ['{{params.SIZE}}', 'string', '{{string params.SIZE}}'],
  ['{{fromYaml params.TEXT}}', 'string', '{{params.TEXT}}'],
  ['{{add params.SIZE 1}}', 'string', '{{string (add params.SIZE 1)}}'],
  ['{{params.TEXT}}', 'boolean', '{{fromYaml params.TEXT}}'],
  ['a{{#if (eq params.TEXT ": ")}}b{{/if}}', 'string', 'a{{#if (eq params.TEXT ": ")}}b{{/if}}'],
])('%s for a child parameter of type %s becomes %j', (value, type, expected) => {
  expect(handOver(`P: ${value}\n`, type)).toEqual({ P: expected });
});

test('a parameter that the child lacks is left out, with a warning', () => {
  const findings = new Findings();
  expect(handOver('Q: 1\n', 'string', findings)).toEqual({});
  expect(findings.all).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('Q is left out') },
  ]);
});

test('a parameter that is set only sometimes does not convert', () => {
  expect(() => handOver('{{#if params.TEXT}}\nP: 1\n{{/if}}\n')).toThrow(/one fixed map of parameters/);
});
