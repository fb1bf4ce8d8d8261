// Code outside engine/tasks/ asks a task's definition. If it tested the kind, it would be wrong for the next new kind.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TASK_KINDS } from '../../../../engine/tasks/definitions/registry.ts';

/** The KUDO importer reads KUDO's kinds and handles only tasks that it has written itself. */
const ALLOWED = ['engine/tasks/', 'engine/authoring/kudo/'];
const KIND = `(?:${TASK_KINDS.join('|')})`;
/** A kind as a string, as a key, as a word in a regular expression, or as a type. */
const MENTION = new RegExp(
  `['"\`]${KIND}['"\`]|(?:^|[{,])\\s*${KIND}:|\\\\b${KIND}\\\\b|\\b${KIND}Task\\b|\\bTask\\['kind'\\]|Extract<Task\\b`,
);
/** Kubernetes uses some of the same words, and so does a column of `kubectl get`. */
const OTHER_MEANING = /\b(?:operation|whenDeleted|whenScaled|name)(?::| [!=]==) '\w+'/g;

function mentionsKind(line: string) {
  return !/^\s*(?:\/\/|\/?\*)/.test(line) && MENTION.test(line.replaceAll(OTHER_MEANING, ''));
}

test.each([
  ["if (task.kind !== 'Apply') return;", true],
  ["    case 'Sleep':", true],
  ["['Get', 'Wait'].includes(kind)", true],
  ["const HINTS = { Exec: 'a' };", true],
  ['  Wait: [],', true],
  ['/\\bOperator\\b/.test(text)', true],
  ['function check(task: RollTask)', true],
  ['type One = Extract<Task, { kind: Kind }>;', true],
  ["entry.operation === 'Apply'", false],
  ['// An `Exec` never overlaps itself.', false],
  ["kind === 'OperatorVersion'", false],
])('%s mentions a kind: %s', (line, expected) => {
  expect(mentionsKind(line)).toBe(expected);
});

test("no file outside engine/tasks/ tests a task's kind", () => {
  const files = ['engine', 'cli']
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((file) => `${folder}/${file}`),
    )
    .filter((file) => file.endsWith('.ts') && !ALLOWED.some((folder) => file.startsWith(folder)));
  const found = files.flatMap((file) =>
    readFileSync(file, 'utf8')
      .split('\n')
      .flatMap((line, index) => (mentionsKind(line) ? `${file}:${index + 1}: ${line.trim()}` : [])),
  );
  expect(files.length).toBeGreaterThan(100);
  expect(found).toEqual([]);
});
