import { expect, test } from 'vitest';
import { offlineScope, renderPlan } from '../../../../engine/package/offline-scope.ts';
import { parsePackage } from '../../../../engine/package/parse.ts';
import { configMap, findingsOf, packageFiles } from '../fixture.ts';

const secret = (text: string) =>
  `apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData: {a: '${text}'}\n`;
const certificate = (more = {}) => ({ certificate: { issuer: 'CA', names: ['db'], ...more } });

function files(generate: object, more = {}, app = secret('{{json params.X}}')) {
  const parameters = [
    { name: 'CA', generate: { ca: {} } },
    { name: 'USERS', type: 'array', default: ['alice'] },
    { name: 'ON', type: 'boolean', default: true },
    { name: 'PIN', secret: true },
    { name: 'X', generate, ...more },
  ];
  return packageFiles({ parameters, app });
}

const errorsOf = async (...args: Parameters<typeof files>) =>
  (await findingsOf(files(...args))).filter((finding) => finding.startsWith('error'));

test.each([
  [certificate({ issuer: 'CB' }), {}, 'no parameter CB generates a CA'],
  [certificate({ names: [] }), {}, 'needs names, a commonName, or both'],
  [certificate({ names: ['{{params.NOPE}}'] }), {}, 'unknown parameter NOPE'],
  [certificate({ names: ['{{run.id}}'] }), {}, 'generate cannot read run'],
  [certificate({ names: ['{{state.primary}}'] }), {}, 'generate cannot read state'],
  [certificate({ commonName: '{{item}}' }), {}, 'item has a value only in a certificate with forEach'],
  [certificate({ commonName: '{{params.PIN}}' }), {}, 'a secret may go only into'],
  [certificate({ validFor: '1y' }), {}, 'validFor must be a duration from 5s'],
  [{ ...certificate(), length: 8 }, {}, 'length does not go with certificate'],
  [certificate(), { type: 'map' }, 'remove type'],
  [certificate(), { immutable: true }, 'cannot be immutable'],
  [{ ca: {}, forEach: 'params.USERS' }, {}, 'forEach does not go with ca'],
  [{ forEach: 'params.USERS' }, { type: 'array' }, 'forEach generates a map'],
  [{ forEach: 'params.USERS +' }, {}, ''],
  [{ forEach: 'params.X' }, {}, 'itself generated from parameters'],
  [{ forEach: 'previous.USERS' }, {}, 'generate cannot read previous'],
  [{ when: 'params.ON' }, {}, 'when goes only with'],
  [{}, { type: 'map' }, 'forEach generates an entry for each key'],
])('%j with %j is refused with its file and line', async (generate, more, problem) => {
  const [error] = await errorsOf(generate, more);
  expect(error).toMatch(/^error params\.yaml:\d+:\d+: /);
  expect(error).toContain(problem);
});

test.each([
  [secret('{{params.X.crt}}'), 'X has no key crt'],
  [secret('{{params.CA.key}}'), 'CA has no key key'],
  [configMap(`{a: '{{params.X.key}}'}`), 'secret'],
])('a wrong use of a certificate is refused', async (app, problem) => {
  expect(await errorsOf(certificate(), {}, app)).toEqual([expect.stringContaining(problem)]);
});

test('what only a generate reads is in use', async () => {
  const generate = { ...certificate({ commonName: '{{item}}' }), forEach: 'params.USERS', when: 'params.ON' };
  const app = secret('{{params.X.alice.key}}{{params.PIN}}');
  expect(await findingsOf(files(generate, {}, app))).toEqual([]);
});

test('render shows placeholders, and nothing for a certificate that is switched off', () => {
  const app = secret('{{#if params.X}}{{params.X.key}}{{else}}off{{/if}}');
  const pkg = parsePackage(files({ ...certificate(), when: 'params.ON' }, {}, app));
  const rendered = (params) => renderPlan(pkg, offlineScope(pkg, { params }))[0].objects[0];
  expect(rendered({})).toMatchObject({ stringData: { a: '<secret X>' } });
  expect(rendered({ ON: false })).toMatchObject({ stringData: { a: 'off' } });
});

test('an entry that is looked up by its key is a placeholder too', async () => {
  const app = secret('{{#each params.USERS}}{{this}}={{get params.X this}}{{/each}}');
  const generate = { forEach: 'params.USERS' };
  expect(await errorsOf(generate, {}, app)).toEqual([]);
  const pkg = parsePackage(files(generate, {}, app));
  const [{ objects }] = renderPlan(pkg, offlineScope(pkg, { params: { 'X.alice': 'given' } }));
  expect(objects).toMatchObject([{ stringData: { a: 'alice=<secret X>' } }]);
});

test.each([
  [{ name: 'nap', kind: 'Sleep', spec: { duration: '1s' } }, 1],
  [{ name: 'again', plan: 'deploy' }, 0],
])('the plan that a renewal runs must apply the certificate: %j', async (step, count) => {
  const plans = { deploy: { steps: [{ name: 'app', tasks: ['app'] }] }, update: { steps: [step] } };
  const parameters = [{ name: 'CA', generate: { ca: {} } }];
  const findings = await findingsOf(
    packageFiles({ parameters, app: secret('{{params.CA.ca}}'), operator: { plans } }),
  );
  const problem = expect.stringContaining('a renewal of CA runs plan update, which does not apply app.yaml');
  expect(findings).toEqual(Array.from({ length: count }, () => problem));
});
