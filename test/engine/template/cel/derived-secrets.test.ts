import { expect, test } from 'vitest';
import { offlineScope } from '../../../../engine/package/offline-scope.ts';
import { parsePackage } from '../../../../engine/package/parse.ts';
import { evaluateForRecord } from '../../../../engine/template/cel/derived-secrets.ts';
import { evaluate } from '../../../../engine/template/cel/evaluate.ts';
import { Redactor, redactJson } from '../../../../engine/util/redact.ts';
import { packageFiles } from '../../package/fixture.ts';

const secret = { PW: 'hunter22', PIN: 4719, USERS: { ann: 'first-word', bob: 'second-word' } };
const user = { name: 'ann', word: 'hunter22' };
const scope = {
  ...offlineScope(parsePackage(packageFiles({}))),
  params: { ...secret, PLAIN: 'open' },
  previous: { PW: 'older-word' },
  args: { KEY: 'für-später' },
  outputs: { read: { user } },
  item: user,
  secrets: { params: Object.keys(secret), args: ['KEY'], outputs: { read: ['user'] }, item: true },
};
const MASK = '[redacted]';

test.for<[string, unknown]>([
  ['params.PW.upperAscii()', MASK],
  ['params.PW.substring(1)', MASK],
  ['params.PW.split("")', Array(8).fill(MASK)],
  ['params.PW + params.PW.upperAscii()', MASK],
  ['{params.PW.upperAscii(): params.PLAIN}', { [MASK]: 'open' }],
  ['params.PIN + 1', MASK],
  ['previous.PW.upperAscii()', MASK],
  ['args.KEY.substring(1, 2)', MASK],
  ['[item.name, item.word.upperAscii()]', ['ann', MASK]],
  ['[outputs.read.user.name, outputs.read.user.word.upperAscii()]', ['ann', MASK]],
  ['params.PW == "hunter22" ? params.PW.upperAscii() : params.MISSING', MASK],
  ['size(params.PW)', 8],
  ['params.USERS.map(name, "user-" + name)', ['user-ann', 'user-bob']],
  ['["PLAIN"].map(name, params[name] + "!")', ['open!']],
])('%s is recorded as %j', ([expression, shown]) => {
  const redactor = new Redactor([secret, scope.previous, scope.args]);
  const secrets = { add: (texts) => redactor.add(texts), redact: (text) => redactor.redact(text) };
  const result = evaluateForRecord(evaluate, expression, scope, secrets);
  expect(result).toEqual(evaluate(expression, scope));
  expect(redactJson(result, secrets.redact)).toEqual(shown);
});
