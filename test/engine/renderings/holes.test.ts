import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { findEarlier, holesOf, joinParts, partsOf } from '../../../engine/renderings/random/holes.ts';

const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
const ASCII = String.fromCharCode(...Array.from({ length: 95 }, (_, index) => index + 32));
const ROUNDS = 40;

/** These stand for Helm's random functions. The seed decides the result. */
const bytesOf = (seed: string, length: number) =>
  createHash('sha512').update(seed).digest().subarray(0, length);
const from = (alphabet: string, length: number) => (seed: string) =>
  [...bytesOf(seed, length)].map((byte) => alphabet[byte % alphabet.length]).join('');
const GENERATORS = {
  randAlphaNum: from(ALPHANUMERIC, 10),
  randNumeric: from('0123456789', 8),
  randAscii: from(ASCII, 24),
  randBytes: (seed: string) => bytesOf(seed, 32).toString('base64'),
  b64enc: (seed: string) => btoa(from(ALPHANUMERIC, 16)(seed)),
  uuidv4: (seed: string) =>
    bytesOf(seed, 16)
      .toString('hex')
      .replace(/(.{8})(.{4}).(.{3})(.{4})/, '$1-$2-4$3-$4-'),
};

/** Returns undefined if a random part was not found. */
function kept(text: string, other: string, old: string) {
  const parts = partsOf(text, other);
  findEarlier(parts, old);
  return holesOf(parts).every((hole) => hole.old) ? joinParts(parts, (hole) => hole.old!) : undefined;
}

const url = (host: string) => (password: string) => `postgres://app:${password}@${host}/shop`;
const file = (level: string) => (password: string) =>
  `[server]\nlog = ${level}\npassword = ${password}\nport = 1\n`;
const auth = (user: string) => (password: string) => `{"auth":"${btoa(`${user}:${password}`)}"}`;
const alone = (password: string) => password;
const TEMPLATES = {
  alone: [alone, alone],
  'the same URL': [url('db'), url('db')],
  'another host': [url('db'), url('db.other')],
  'another setting': [file('info'), file('debug')],
  'another user, in base64': [auth('administrator'), auth('operator')],
};

const cases = Object.entries(GENERATORS).flatMap(([generator, random]) =>
  Object.entries(TEMPLATES).map(([template, [before, after]]) => ({
    generator,
    template,
    random,
    before,
    after,
  })),
);

test.each(cases)('$generator in $template', ({ generator, template, random, before, after }) => {
  let [wrong, refused] = [0, 0];
  for (let round = 0; round < ROUNDS; round += 1) {
    const [old, first, second] = ['old', 'first', 'second'].map((name) => random(`${name}${round}`));
    const result = kept(after!(first!), after!(second!), before!(old!));
    if (result === undefined) refused += 1;
    else if (result !== after!(old!)) wrong += 1;
  }
  // Nothing tells where a password with any punctuation begins, once the word before it has changed.
  const isHopeless = generator === 'randAscii' && template.startsWith('another user');
  expect({ wrong, refused }).toEqual({ wrong: 0, refused: isHopeless ? ROUNDS : 0 });
});

test.each([
  ['a given password that is no longer given', 'Xk29fjq0', 'p0Qm3zzA', 'my pass!', 'my pass!'],
  ['a setting that goes', 'pw=Xk29fjq0\n', 'pw=p0Qm3zzA\n', 'pw=old1old1\nextra=1\n', 'pw=old1old1\n'],
  ['an option that goes', 'u?pw=Xk29fjq0', 'u?pw=p0Qm3zzA', 'u?pw=old1old1&ssl=1', 'u?pw=old1old1'],
  [
    'two in one text',
    'a: Xk29\nb: fjq0\nc: 2',
    'a: p0Qm\nb: 3zzA\nc: 2',
    'a: old1\nb: old2\nc: 1',
    'a: old1\nb: old2\nc: 2',
  ],
  ['another format', 'pw=Xk29fjq0', 'pw=p0Qm3zzA', '{"secret": "old1old1"}', undefined],
  ['another fixed prefix', 'stagingXk29fjq0', 'stagingp0Qm3zzA', 'testingold1old1', undefined],
])('%s', (_name, ...[text, other, old, expected]) => {
  expect(kept(text, other, old)).toBe(expected);
});
