import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { testNamespace } from '../../../support/namespace.ts';
import { writePackage } from '../../../support/package-folder.ts';
import { crash, expectExit, installServers, note, operatorOf, planOf, task, update } from '../servers.ts';

test.concurrent(
  'five go to three with a new template: survivors wait for the finalizers, then restart once each',
  async (context) => {
    const ns = await installServers(context, {
      replicas: 5,
      tasks: [task('roll', 'Roll', { statefulSet: 'db', before: note('before'), after: note('after') })],
      plans: { update: planOf(['app', 'scale', 'roll']) },
    });
    await Promise.all([ns.hold('Pod', 'db-3'), ns.hold('Pod', 'db-4')]);
    const before = await ns.uids();

    const cli = ns.start(update('REPLICAS=3', 'VERSION=two'));
    await cli.waitFor(/Pod db-4: terminating, held by finalizer example\.com\/hold/);
    await ns.hold('Pod', 'db-4', false);
    await cli.waitFor(/Pod db-3: terminating, held by finalizer example\.com\/hold/);
    expect(await ns.uids()).toEqual({ ...before, 'db-4': undefined });
    await ns.hold('Pod', 'db-3', false);

    expect(await expectExit(cli.done, 0)).not.toMatch(/error|cannot|conflict|fail/i);
    const turns = ['db-2', 'db-1', 'db-0'].flatMap((pod) => [
      `before ${pod}`,
      `start ${pod}`,
      `after ${pod}`,
    ]);
    expect((await ns.log()).slice(5)).toEqual(turns);
    expect((await ns.get('StatefulSet', 'db')).metadata.annotations ?? {}).not.toHaveProperty([
      'kplan.dev/rolling',
    ]);
  },
);

test.concurrent(
  '5 to 3, killed at 4, then back to 5 ends with five and restarts no old pod',
  async (context) => {
    const sizes = 'range(params.REPLICAS, outputs.look.replicas).reverse()';
    const steps = [
      { name: 'look', tasks: ['look', 'app'] },
      { name: 'shrink', forEach: sizes, tasks: ['one-less'] },
      { name: 'settle', tasks: ['scale'] },
    ];
    const ns = await installServers(context, {
      replicas: 5,
      tasks: [
        task('look', 'Wait', {
          apiVersion: 'apps/v1',
          kind: 'StatefulSet',
          name: 'db',
          until: 'true',
          outputs: { replicas: 'object.spec.replicas' },
        }),
        task('one-less', 'Scale', { statefulSet: 'db', replicas: '{{item}}' }),
      ],
      plans: { update: { phases: [{ name: 'main', steps }] } },
    });
    const before = await ns.uids();
    await ns.hold('Pod', 'db-4');
    const cli = ns.start(update('REPLICAS=3'));
    await cli.waitFor(/scaling to 4: Pod db-4: terminating/);
    await crash(ns, cli);
    await ns.hold('Pod', 'db-4', false);
    await eventually(async () => expect(await ns.get('Pod', 'db-4')).toBeUndefined());

    await expectExit(ns.kplan(update('REPLICAS=5')), 0);
    expect((await ns.get('StatefulSet', 'db')).status.readyReplicas).toBe(5);
    expect(await ns.uids()).toEqual({ ...before, 'db-4': expect.not.stringContaining(before['db-4']) });
  },
);

test.concurrent.for([
  ['Scale', { replicas: 2 }],
  ['Roll', { all: true }],
  ['ExpandVolumes', { claim: 'data', size: '2Gi' }],
])("%s leaves another's StatefulSet alone", async ([kind, spec], context) => {
  const ns = await testNamespace(context);
  const labels = { 'kplan.dev/instance': 'other' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'busybox:1.35' }] } };
  await ns.apply({
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: 'db', labels },
    spec: { replicas: 0, selector: { matchLabels: labels }, template },
  });
  const operator = operatorOf([task('change', kind, { statefulSet: 'db', ...spec })], {
    deploy: planOf(['change']),
  });
  const output = await expectExit(
    ns.kplan(['install', await writePackage(context, { 'operator.yaml': operator })]),
    1,
  );
  expect(output).toContain('StatefulSet db belongs to Instance other');
  expect((await ns.get('StatefulSet', 'db')).metadata.generation).toBe(1);
});
