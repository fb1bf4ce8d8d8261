import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'vitest';
import { kplan } from '../../../support/cli.ts';
import { packageWithTests } from './test-fixture.ts';

const config = { kind: 'ConfigMap', name: 'notes-instance' };
const rendering = (name: string, step: object) => ({ name, steps: [{ render: {}, ...step }] });
const installing = { name: 'installs', steps: [{ install: {} }] };

test.concurrent('render tests pass with no cluster, and the others are skipped aloud', async (context) => {
  const { expect } = context;
  const folder = await packageWithTests(context, [
    rendering('defaults', {
      assert: [
        'size(objects) == 1',
        { ...config, that: 'object.data.size == "1"' },
        { kind: 'ConfigMap', selector: { part: 'main' } },
        { kind: 'ClusterRole', absent: true },
        { task: 'config', that: 'spec.resources == ["config.yaml"] && specs == [spec]' },
        { task: 'role', absent: true },
        { kind: 'CronTab', apiVersion: 'example.com/v1', absent: true },
      ],
    }),
    rendering('history', {
      render: { previous: { SIZE: 4 } },
      assert: ['previous.SIZE == 4 && !previous.ROLE'],
    }),
    rendering('bounds', { render: { parameters: { SIZE: 0 } }, expect: { error: 'SIZE' } }),
    installing,
  ]);
  const { code, output } = await kplan(['package', 'test', folder]);
  expect(output).toContain('3 passed, 0 failed, 1 skipped because they need a cluster');
  expect(code).toBe(0);
});

test.concurrent('each kind of expectation can fail, and says where and why', async (context) => {
  const { expect } = context;
  const cases: [object, RegExp][] = [
    [{ assert: [{ ...config, that: 'object.data.size == "2"' }] }, /is false\nobject.data.size is "1"/],
    [{ assert: [{ ...config, name: 'other' }] }, /no ConfigMap other \(there are: notes-instance\)/],
    [{ assert: [{ kind: 'ConfigMap', selector: { part: 'side' } }] }, /no ConfigMap that matches/],
    [{ assert: [{ ...config, absent: true }] }, /but found notes-instance/],
    [{ assert: [{ kind: 'Configmap', absent: true }] }, /unknown kind Configmap \(did you mean ConfigMap/],
    [{ assert: ['objects[0].nothing == 1'] }, /there is no key nothing/],
    [{ assert: [{ task: 'config', that: 'spec.resources == []' }] }, /is false\nspec.resources is \["config/],
    [{ assert: [{ task: 'config', absent: true }] }, /expected task config not to run/],
    [{ assert: [{ task: 'role' }] }, /task role does not run/],
    [{ assert: [{ task: 'rol', absent: true }] }, /no task rol \(did you mean role/],
    [{ assert: ['size(objects)'] }, /must give true or false/],
    [{ expect: { error: 'SIZE' } }, /expected FAILED or REFUSED, but it was COMPLETE/],
    [{ render: { parameters: { SIZE: 0 } }, expect: { error: 'ROLE' } }, /expected an error with "ROLE"/],
    [{ render: { parameters: { SIZ: 2 } } }, /REFUSED: unknown parameter SIZ/],
  ];
  const folder = await packageWithTests(
    context,
    cases.map(([step], index) => rendering(`<${index}> & "so"\u001b`, step)),
  );
  const report = join(folder, 'out/junit.xml');
  const result = await kplan(['package', 'test', folder, '-o', 'json', '--junit', report]);
  expect(result.code).toBe(1);
  expect(result.json().failed).toBe(cases.length);
  for (const [index, [, message]] of cases.entries()) {
    expect(result.json().tests[index].message).toMatch(message);
    expect(result.json().tests[index].message).toMatch(/^tests\/main.yaml:\d+: render: /);
  }
  const xml = await readFile(report, 'utf8');
  expect(xml).toContain(`<testsuite name="tests/main.yaml" tests="14" failures="14" skipped="0"`);
  expect(xml).toContain('name="&#60;0&#62; &#38; &#34;so&#34;\ufffd"');
});

test.concurrent('a filter chooses tests, and choosing none that can run is an error', async (context) => {
  const { expect } = context;
  const folder = await packageWithTests(context, [
    rendering('first', {}),
    rendering('second', {}),
    installing,
  ]);
  const run = (filter: string) => kplan(['package', 'test', folder, '--filter', filter]);
  expect((await run('sec')).stdout).toMatch(/^PASSED +tests\/main.yaml: second .*\n1 passed/);
  expect((await run('third')).stderr).toContain("no test's file or name");
  const { code, stderr } = await run('installs');
  expect([code, stderr]).toEqual([2, expect.stringContaining('--context or --kubeconfig')]);
});

test.concurrent('mistakes in a test file are all reported before any test runs', async (context) => {
  const { expect } = context;
  const folder = await packageWithTests(
    context,
    `apiVersion: kplan.dev/v1
tests:
  - name: a
    steps:
      - instal: {}
      - {install: {}, update: {}}
      - {render: {}, assert: ['1 +']}
      - {render: {}, expect: {state: FAILED}}
  - {name: a, steps: [{render: {}}]}
`,
  );
  const { code, stdout, stderr } = await kplan(['package', 'test', folder]);
  expect([code, stdout]).toEqual([2, '']);
  for (const line of [
    /:5:9: unknown key instal \(did you mean install/,
    /:6:\d+: a step has one action/,
    /:7:\d+: /,
    /:8:\d+: render runs no plan/,
    /:9:\d+: there is already a test/,
  ])
    expect(stderr).toMatch(line);
});

test.concurrent('a plain value keeps its spelling for a parameter that takes text', async (context) => {
  const { expect } = context;
  const folder = await packageWithTests(
    context,
    `apiVersion: kplan.dev/v1
tests:
  - name: spelling
    steps:
      - render: {parameters: {TAG: 1.0, SIZE: 0x10}, previous: {TAG: no}}
        assert: ['params.TAG == "1.0" && params.SIZE == 16 && previous.TAG == "no"']
`,
  );
  expect((await kplan(['package', 'test', folder])).stdout).toContain('1 passed');
});
