import fc from 'fast-check';
import { expect, test } from 'vitest';
import { secretValuesIn } from '../../../engine/api/secret-entries.ts';
import { redactJson, redactorOf, safeMessage } from '../../../engine/run/redact.ts';

const secret = 'pa"ss\\w<ö>rd\'s & more';
const redact = redactorOf([secret]);
const base64 = (text: string) => Buffer.from(text).toString('base64');

test.each([
  ['raw', secret],
  ['base64', base64(secret)],
  ['hex', Buffer.from(secret).toString('hex')],
  ['JSON', JSON.stringify(secret).slice(1, -1)],
  ['JSON within JSON', JSON.stringify(JSON.stringify(secret).slice(1, -1)).slice(1, -1)],
  ["Go's JSON", 'pa\\"ss\\\\w\\u003cö\\u003erd\'s \\u0026 more'],
  ['a URL', encodeURIComponent(secret)],
  ['single-quoted YAML', secret.replace("'", "''")],
])('the %s form is masked, and the text around it stays', (_form, text) => {
  expect(redact(`invalid value: ${text}; try again`)).toBe('invalid value: [redacted]; try again');
});

test('a secret cannot be decoded from base64 of longer data, wherever it starts', () => {
  const text = fc.string({ maxLength: 7 });
  fc.assert(
    fc.property(fc.string({ minLength: 12 }), text, text, (value, before, after) => {
      const rest = redactorOf([value])(base64(before + value + after)).replaceAll('[redacted]', '');
      // What is left spells the text around it and, in part, a byte at either end.
      expect(rest.length).toBeLessThanOrEqual(Math.ceil(((before.length + after.length) * 4) / 3) + 6);
    }),
    { seed: 7 },
  );
});

test('each line of a multi-line secret is masked on its own', () => {
  expect(redactorOf(['first-long-line\nsecond-long-line\n'])('saw second-long-line')).toBe('saw [redacted]');
});

test('secrets that overlap leave no piece behind', () => {
  expect(redactorOf(['abcdefgh', 'efghijkl'])('-abcdefghijkl-')).toBe('-[redacted]-');
});

test('outputs are masked at any depth, keys too, and keep their types', () => {
  expect(redactJson({ a: [{ [secret]: `x ${secret}` }], n: 3 }, redact)).toEqual({
    a: [{ '[redacted]': 'x [redacted]' }],
    n: 3,
  });
});

test('a long message is shortened after redaction, and keeps its end', () => {
  const message = safeMessage(`${'x'.repeat(1495)}${secret}${'y'.repeat(3000)}: field is immutable`, redact);
  expect(message).toHaveLength(2000);
  expect(message).not.toContain('pa"');
  expect(message).toMatch(/field is immutable$/);
});

test.each([
  ['hunter2\n', 'db://u:hunter2@host\nnext', 'db://u:[redacted]@host\nnext'],
  ['hunter2\r\n', 'got hunter2\r\nnext', 'got [redacted]\r\nnext'],
  ['z9q', 'mysql -pz9q', 'mysql -p[redacted]'],
  ['ab', 'u:ab@table', 'u:[redacted]@table'],
  ['red', 'a [redacted] red', 'a [redacted] [redacted]'],
  [' \n', 'a \nb', 'a \nb'],
  [{ tries: 3, password: 'x' }, 'x exited with 3', '[redacted] exited with 3'],
])('the secret %j in %j', (value, text, expected) => {
  expect(redactorOf([value])(text)).toBe(expected);
});

test.each([
  ['token', 'abc', ['abc']],
  ['v', 'z9q', ['z9q']],
  ['pin', '1234', ['1234']],
  ['userPassword', 'true', ['true']],
  ['code', '48213', ['48213']],
  ['APIKEY', '993', ['993']],
  ['uri', 'pg://u:4821@h', ['pg://u:4821@h', '4821']],
  ['port', '5432', []],
  ['MAX_CONNECTIONS', '1000', []],
  ['replicas', '3', []],
  ['POSTGRES_USER', 'postgres', []],
  ['dbHost', 'db.example.com', []],
  ['ca.crt', 'a certificate', []],
  ['tls.key', 'a key', ['a key']],
  ['uri', 'pg://u:pw1@h', ['pg://u:pw1@h', 'pw1']],
  ['jaas.conf', 'x password="p w";', ['x password="p w";', 'p w']],
])("of a pod's Secret, key %s with %j", (key, text, expected) => {
  const object = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { [key]: base64(text) } };
  expect(secretValuesIn(object)).toEqual(expected);
});
