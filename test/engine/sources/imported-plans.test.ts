import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test, type TestContext } from 'vitest';
import { parse } from 'yaml';
import { verifyPackage } from '../../../engine/authoring/verify-package.ts';
import { formatFinding } from '../../../engine/package/findings.ts';
import { parsePackage } from '../../../engine/package/parse.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import librarySchema from '../../../schemas/library.json' with { type: 'json' };
import operatorSchema from '../../../schemas/operator.json' with { type: 'json' };
import { writePackage } from '../../support/package-folder.ts';
import { configMap } from '../package/fixture.ts';

const library = `
tasks:
  - {name: pause, kind: Sleep, spec: {duration: 1s}}
  - {name: spare, kind: Get, spec: {apiVersion: v1, kind: Pod, name: a, outputs: {unread: 'true'}}}
plans:
  backup:
    steps:
      - {name: save, kind: Apply, spec: {resources: [app.yaml]}}
      - {name: pause, tasks: [pause]}
schedules: [{plan: backup, cron: '@daily'}]
triggers: [{name: gone, watch: {apiVersion: v1, kind: Pod, name: a}, when: object == null, plan: backup}]
health: [{apiVersion: example.com/v1, kind: Widget, healthy: 'true'}]
`;
const appWith = (more = '', imports = '../lib', plans = '') => `
apiVersion: kplan.dev/v1
name: app
operatorVersion: 1.0.0
imports: [${imports}]
plans:
  deploy: {steps: [{name: app, kind: Apply, spec: {resources: [app.yaml]}}]}
${plans}
${more}`;

async function write(context: TestContext, app: string, lib = library, other = library) {
  const files = {
    'app/operator.yaml': app,
    'app/templates/app.yaml': configMap(),
    'lib/operator.yaml': lib,
    'other/operator.yaml': other,
  };
  return join(await writePackage(context, files), 'app');
}
const findingsAt = async (folder: string) => (await verifyPackage(folder)).findings.map(formatFinding);

test("a library's plans, tasks, schedules, triggers and health rules are the package's, also once stored", async (context) => {
  const app = await write(context, appWith());
  expect(await findingsAt(app)).toEqual([]);
  expect(await verifyPackage(join(app, '../lib'))).toEqual({
    name: expect.stringContaining('(a library)'),
    findings: [],
  });
  const { operator } = parsePackage((await loadPackage(app)).files);
  expect(Object.keys(operator.plans)).toEqual(['deploy', 'backup']);
  expect(operator.plans.backup.phases[0].steps.map(({ tasks }) => tasks)).toEqual([['save'], ['pause']]);
  const { schedules, triggers, health } = parse(library);
  expect(operator).toMatchObject({ name: 'app', schedules, triggers, health });
});

test('the importer replaces each of them by its name', async (context) => {
  const own = `
tasks: [{name: pause, kind: Sleep, spec: {duration: 9s}}]
schedules: [{plan: backup, cron: '@weekly'}]
triggers: [{name: gone, watch: {apiVersion: v1, kind: Pod, name: b}, when: object == null, plan: backup}]
health: [{apiVersion: example.com/v1, kind: Widget, healthy: 'false'}]`;
  const plan = '  backup: {steps: [{name: only, tasks: [pause]}]}';
  const { operator } = await loadPackage(await write(context, appWith(own, '../lib', plan)));
  const { tasks, ...lists } = parse(own);
  expect(operator).toMatchObject(lists);
  expect(operator.tasks.filter(({ name }) => name === 'pause')).toEqual(tasks);
  expect(operator.plans.backup.phases[0].steps.map(({ name }) => name)).toEqual(['only']);
});

test('two libraries may repeat each other, but may not disagree', async (context) => {
  const app = appWith('', '../lib, ../other');
  const same = await loadPackage(await write(context, app, library, `${library}\n# The same.`));
  expect(same.operator.schedules).toHaveLength(1);
  await expect(loadPackage(await write(context, app, library, library.replace('1s', '2s')))).rejects.toThrow(
    'the libraries ../lib and ../other disagree on the task pause',
  );
});

test('of a whole package, no plan, schedule or trigger is imported', async (context) => {
  const whole = library.replace('plans:', 'plans:\n  deploy: {steps: [{name: a, tasks: [pause]}]}');
  const { operator } = await loadPackage(await write(context, appWith(), whole));
  expect(Object.keys(operator.plans)).toEqual(['deploy']);
  expect([operator.schedules, operator.triggers, operator.health]).toEqual([undefined, undefined, undefined]);
});

test.for([
  ['[app.yaml]', '[none.yaml]', /^\.\.\/lib\/operator.yaml:8:54: unknown template none.yaml/],
  ['tasks: [pause]', 'tasks: [rest]', /^\.\.\/lib\/operator.yaml:9:31: unknown task rest/],
  ['plan: backup, cron', 'plan: save, cron', /^\.\.\/lib\/operator.yaml:10:20: there is no plan save/],
  ['name: spare', 'name: pause', /^\.\.\/lib\/operator.yaml:4:12: duplicate task pause/],
  [
    'kind: Sleep, spec: {duration: 1s}',
    'kind: Operator, spec: {package: zookeeper}',
    /^\.\.\/lib\/operator.yaml:3:25: a library cannot have a task of kind Operator/,
  ],
] as const)(
  "with %s changed to %s, the error is at the library's line",
  async ([from, to, error], context) => {
    await expect(loadPackage(await write(context, appWith(), library.replace(from, to)))).rejects.toThrow(
      error,
    );
  },
);

test('a limit holds for the package and its libraries together', async (context) => {
  const [trigger] = parse(library).triggers;
  const triggers = Array.from({ length: 20 }, (_, index) => ({ ...trigger, name: `own-${index}` }));
  const app = await write(context, appWith(`triggers: ${JSON.stringify(triggers)}`));
  await expect(loadPackage(app)).rejects.toThrow(/triggers.*20/);
});

test("the editor's schema takes a library, and finds a mistake in one", () => {
  const ajv = new Ajv({ strict: false }).addSchema(operatorSchema, 'operator.json');
  const validate = ajv.compile(librarySchema);
  const texts = [library, library.replace('steps:', 'step:'), library.replace('  backup:', '  deploy:')];
  expect(texts.map((text) => validate(parse(text)))).toEqual([true, false, false]);
});

test("a whole package does not pass on its libraries' plans, but importing one of them does", async (context) => {
  const whole = appWith();
  const through = await loadPackage(await write(context, appWith('', '../other'), library, whole));
  expect([Object.keys(through.operator.plans), through.operator.schedules]).toEqual([['deploy'], undefined]);
  const both = await loadPackage(await write(context, appWith('', '../other, ../lib'), library, whole));
  expect(Object.keys(both.operator.plans)).toEqual(['deploy', 'backup']);
});

test.for([
  ['\ntasks:', 'name: lib\ntasks:', []],
  ['tasks: [pause]', 'tasks: [of-the-importer]', []],
  ['name: pause, tasks: [pause]', 'name: pause', ['9']],
  ['tasks: [pause]', "tasks: [pause], when: 'a =='", ['9']],
  ["unread: 'true'", "unread: '1 +'", ['4']],
  ['when: object == null', 'when: object ==', ['11']],
  ["healthy: 'true'", "healthy: '('", ['12']],
] as const)(
  'verify of a library with %j changed to %j finds mistakes in lines %j',
  async ([from, to, lines], context) => {
    const app = await write(context, appWith(), library.replace(from, to));
    expect((await findingsAt(join(app, '../lib'))).map((each) => each.split(':')[1])).toEqual(lines);
  },
);
