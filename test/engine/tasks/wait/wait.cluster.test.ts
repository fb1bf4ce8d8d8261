import { expect, test } from 'vitest';
import { testNamespace } from '../../../support/namespace.ts';
import { writePackage } from '../../../support/package-folder.ts';
import { widgets } from '../../../support/widgets.ts';
import { expectExit, operatorOf, planOf, task } from '../servers.ts';

function waitingFor(context, ...specs: object[]) {
  const tasks = specs.map((spec, index) => task(`wait-${index}`, 'Wait', spec));
  return writePackage(context, {
    'operator.yaml': operatorOf(tasks, { deploy: planOf(tasks.map(({ name }) => name)) }),
  });
}

test.concurrent(
  'Wait follows a resource from a missing CRD through NotReady to Ready, unaided',
  async (context) => {
    const { ns, type, widget, define, report } = await widgets(context);
    const cli = ns.start(['install', await waitingFor(context, { ...type, name: 'w' })]);
    await cli.waitFor(/does not serve Widget/);
    await define();
    await cli.waitFor(/Widget w does not exist yet/);
    await ns.apply(widget);
    await cli.waitFor(/Widget w: has no status yet/);
    await report({ conditions: [{ type: 'NotReady', status: 'True', message: 'no brokers are up' }] });
    await cli.waitFor(/Widget w: NotReady=True: no brokers are up/);
    await report({
      conditions: [
        { type: 'Ready', status: 'True' },
        { type: 'Warning', status: 'True' },
      ],
    });
    expect(await expectExit(cli.done, 0)).toContain('COMPLETE');
  },
);

test.concurrent(
  'until and failWhen ignore a status about an earlier spec, and relay bad conditions',
  async (context) => {
    const { ns, type, widget, define, report } = await widgets(context);
    await define();
    await ns.apply([widget, { ...widget, spec: { size: 2 } }]);
    await report({ observedGeneration: 1, phase: 'Up' });
    const spec = {
      ...type,
      name: 'w',
      until: 'object.status.phase == "Up"',
      failWhen: 'object.status.phase == "Lost"',
    };
    const cli = ns.start(['install', await waitingFor(context, spec)]);
    await cli.waitFor(/has not seen the latest spec/);
    await report({
      observedGeneration: 2,
      phase: 'Down',
      conditions: [{ type: 'Ready', status: 'False', message: 'disk full' }],
    });
    await cli.waitFor(/Widget w: Ready=False: disk full/);
    await report({ phase: 'Lost' });
    expect(await expectExit(cli.done, 1)).toContain(
      'object.status.phase == "Lost" is true: Ready=False: disk full',
    );
  },
);

test.concurrent(
  "optional, selectors, cluster-scoped kinds and a Secret's keys give their outputs",
  async (context) => {
    const ns = await testNamespace(context);
    await ns.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'auth' },
      stringData: { password: 'hunter2' },
    });
    const maps = { apiVersion: 'v1', kind: 'ConfigMap' };
    const absent = { name: 'none', optional: true, until: 'false', outputs: { absent: 'object == null' } };
    const folder = await waitingFor(
      context,
      { ...maps, ...absent },
      { apiVersion: 'none.example.com/v1', kind: 'None', ...absent },
      { ...maps, selector: 'role=none', until: 'size(objects) == 0' },
      {
        apiVersion: 'v1',
        kind: 'Namespace',
        name: '{{instance.namespace}}',
        outputs: { phase: 'object.status.phase' },
      },
      {
        apiVersion: 'v1',
        kind: 'Secret',
        name: 'auth',
        until: '"password" in object.data',
        outputs: { data: 'object.data' },
      },
      {
        ...maps,
        selector: { role: 'peer' },
        until: 'objects.all(o, o.data.size() > 0)',
        outputs: { names: 'objects.map(o, o.metadata.name)' },
      },
    );
    const cli = ns.start(['install', folder]);
    await cli.waitFor(/there is no ConfigMap with labels role=peer yet/);
    await ns.apply({ ...maps, metadata: { name: 'a', labels: { role: 'peer' } }, data: { up: 'yes' } });
    await expectExit(cli.done, 0);
    const [run] = await ns.list('PlanRun');
    expect(run.status.phases[0].steps[0].tasks.map(({ outputs }) => outputs ?? {})).toEqual([
      { absent: true },
      { absent: true },
      {},
      { phase: 'Active' },
      { data: { password: '' } },
      { names: ['a'] },
    ]);
  },
);

test.concurrent.for([
  ['Up', 0],
  ['Lost', 1],
])("a package's health rule decides an Apply: phase %s exits with %i", async ([phase, code], context) => {
  const { ns, type, widget, define, report } = await widgets(context);
  await define();
  const health = [
    { ...type, healthy: 'object.status.phase == "Up"', failed: 'object.status.phase == "Lost"' },
  ];
  const folder = await writePackage(context, {
    'operator.yaml': operatorOf(
      [task('app', 'Apply', { resources: ['widget.yaml'] })],
      { deploy: planOf(['app']) },
      { health },
    ),
    'templates/widget.yaml': widget,
  });
  const cli = ns.start(['install', folder]);
  await cli.waitFor(/Widget w: waiting until object.status.phase == "Up"/);
  await report({ phase });
  expect((await cli.done).code, cli.output()).toBe(code);
});
