import { expect, test } from 'vitest';
import { installZookeeper, instance } from '../operators/zookeeper-ensemble.ts';
import { eventually } from '../support/eventually.ts';

test('validation prints the URI of a new ZooKeeper, and fails once its quorum is gone', async (context) => {
  const { ns, succeed } = await installZookeeper(context);
  const validation = ['plan', 'trigger', '--name=validation', `--instance=${instance}`];
  const address = (ordinal) =>
    `${instance}-${ordinal}.${instance}-headless.${ns.name}.svc.cluster.local:2181`;

  const passed = await succeed(validation);
  expect(passed.output).toContain('COMPLETE');
  expect(passed.output).toContain(`Connection URI: ${[0, 1, 2].map(address).join(',')}`);

  await ns.patch('StatefulSet', instance, { spec: { replicas: 1 } });
  await eventually(async () =>
    expect(await ns.list('Pod', 'app.kubernetes.io/component=server')).toHaveLength(1),
  );
  const { code, output } = await ns.kplan(validation);
  expect(code, output).toBe(1);
  expect(output).toContain('FAILED');
  expect(output).toContain('container validation exited with 1');
  expect(output).toContain(`${instance}-2 is not serving requests`);
  expect(output).not.toContain('Connection URI');
  const runs = await ns.list('PlanRun', 'kplan.dev/plan=validation');
  const jobs = await Promise.all(
    runs.map(({ metadata }) => ns.list('Job', `kplan.dev/run=${metadata.name}`)),
  );
  expect(jobs.map(({ length }) => length)).toEqual([1, 1]);
});
