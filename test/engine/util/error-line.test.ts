import { expect, test } from 'vitest';
import { errorLine } from '../../../engine/util/error-line.ts';

const frames = Array.from({ length: 30 }, (_, line) => `\tat org.example.Main.run(Main.java:${line})`);

test.each([
  ['psql', ['ERROR:  relation "t" does not exist', 'LINE 1: select * from t', '                      ^'], 0],
  [
    'psql with a hint',
    ['BEGIN', 'psql:<stdin>:2: ERROR:  no f()', 'LINE 1: f()', '^', 'HINT:  Add casts.'],
    1,
  ],
  ['Java', ['starting', 'java.lang.IllegalStateException: no quorum', ...frames, '\t... 3 more'], 1],
  ['Java with a cause', ['Error: x', ...frames, 'Caused by: java.io.IOException: disk full', ...frames], 31],
  ['Python', ['Traceback (most recent call last):', '  File "a.py", line 1', '    f()', 'KeyError: 3'], 3],
  ['Node', ['Error: boom', '    at main (/a.js:1:1)', '', 'Node.js v20.1.0'], 0],
  ['a script that tidies up', ['cp: cannot stat a', 'cleaning up', 'done'], 0],
  ['a script that says why', ['checking', 'db-2 is down'], 1],
  ['an error that was survived', ['error: retrying', 'a', 'b', 'c', 'd', 'the disk is full'], 5],
  ['a count of no errors', ['0 errors', 'finished without error', 'db-2 is down'], 2],
  ['a rule at the end', ['db-2 is down', '--------'], 0],
])('the error of %s is found', (_name, lines, index) => {
  expect(errorLine(lines)).toBe(lines[index]!.trim());
});

test.each([[[]], [['', '  ^']]])('%j has no error', (lines) => {
  expect(errorLine(lines)).toBeUndefined();
});
