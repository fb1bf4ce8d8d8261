import { expect, test } from 'vitest';
import { refusal, render } from './fixture.ts';

const files = { 'files/a.sh': 'A', 'files/ash': '-', 'files/sql/1.sql': '1', 'files/sql/old/2.sql': '2' };

test.each([
  ['*.sh', { 'a.sh': 'A' }],
  ['sql/*', { '1.sql': '1' }],
  ['sql/**/?.sql', { '1.sql': '1', 'old/2.sql': '2' }],
  ['**.sql', { 'sql/1.sql': '1', 'sql/old/2.sql': '2' }],
])('the glob %s gives %j', (pattern, data) => {
  expect(render(`data: {{glob "${pattern}"}}`, {}, files)).toEqual({ data });
});

test('a written pattern must match a file, and a computed one need not', () => {
  expect(refusal(() => render('data: {{glob "*.sql"}}', {}, files))).toContain(
    'no file under files/ matches',
  );
  expect(render('data: {{glob params.P}}', { P: '*.sql' }, files)).toEqual({ data: {} });
});
