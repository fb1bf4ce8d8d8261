import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import {
  budgetOf,
  expectExit,
  installServers,
  planOf,
  probed,
  serversNamespace,
  serversPackage,
  task,
  update,
} from '../../tasks/servers.ts';

const budgetTask = task('budget', 'Apply', { resources: ['budget.yaml'] });

async function withBudget(context, budget: object, order: string[]) {
  const ns = await serversNamespace(context);
  const folder = await serversPackage(context, {
    tasks: [budgetTask],
    plans: { deploy: planOf(order) },
    files: { 'templates/budget.yaml': budget },
  });
  return { ns, cli: ns.start(['install', folder]) };
}

test.concurrent(
  'an Apply waits for a rollout down to its partition, and the final check names the rest',
  async (context) => {
    const updateStrategy = { type: 'RollingUpdate', rollingUpdate: { partition: 1 } };
    const ns = await installServers(context, {
      replicas: 3,
      set: { updateStrategy, ordinals: { start: 4 } },
    });
    const before = await ns.uids();
    await ns.hold('Pod', 'db-5');
    const cli = ns.start(update('VERSION=two'));
    await cli.waitFor(/rolling out, 1 of 2 pods updated: Pod db-5: terminating, held by finalizer/);
    await ns.hold('Pod', 'db-5', false);
    expect(await expectExit(cli.done, 1)).toMatch(
      /main\/work +COMPLETE[^]*Pod db-4 still runs an old template/,
    );
    const after = await ns.uids();
    expect(Object.keys(after).filter((name) => after[name] !== before[name])).toEqual(['db-5', 'db-6']);
    expect((await ns.get('StatefulSet', 'db')).status).toMatchObject({
      readyReplicas: 3,
      updatedReplicas: 2,
    });
  },
);

test.concurrent(
  'under OnDelete an Apply waits for surplus pods, and only the final check minds outdated ones',
  async (context) => {
    const ns = await installServers(context, {
      replicas: 2,
      tasks: [
        task('resize', 'Apply', { resources: ['set.yaml'] }),
        task('look', 'Wait', { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db' }),
      ],
      plans: { update: planOf(['resize', 'look']) },
    });
    const before = await ns.uids();
    await ns.hold('Pod', 'db-1');
    const cli = ns.start(update('VERSION=two', 'REPLICAS=1'));
    await cli.waitFor(/scaling down to 1: Pod db-1: terminating/);
    await ns.hold('Pod', 'db-1', false);
    expect(await expectExit(cli.done, 1)).toMatch(
      /main\/work +COMPLETE[^]*Pod db-0 still runs an old template/,
    );
    expect(await ns.uids()).toEqual({ 'db-0': before['db-0'] });
    expect(JSON.stringify(await ns.list('PlanRun'))).toContain(
      '1 of 1 pod ready, 1 outdated until deleted (OnDelete)',
    );
  },
);

test.concurrent.for([[['app', 'budget']], [['budget', 'app']]])(
  'an unmet budget prevents COMPLETE, in the order %j',
  async ([order], context) => {
    const { ns, cli } = await withBudget(context, budgetOf({ minAvailable: 2 }), order);
    await cli.waitFor(/PodDisruptionBudget db: unmet, 1 healthy pod, needs 2/);
    expect((await ns.list('PlanRun'))[0].status.state).toBe('IN_PROGRESS');
    await ns.patch('StatefulSet', 'db', { spec: { replicas: 2 } });
    await expectExit(cli.done, 0);
  },
);

test.concurrent('a budget that is exactly met, and applied before its pods, does not', async (context) => {
  const { ns, cli } = await withBudget(context, budgetOf({ minAvailable: 1 }), ['budget', 'app']);
  expect(await expectExit(cli.done, 0)).not.toContain('selects no pods');
  expect((await ns.get('PodDisruptionBudget', 'db')).status).toMatchObject({
    currentHealthy: 1,
    disruptionsAllowed: 0,
  });
});

test.concurrent('a budget that selects no pods is a warning', async (context) => {
  const { cli } = await withBudget(context, budgetOf({ minAvailable: 1 }, 'typo'), ['budget']);
  expect(await expectExit(cli.done, 0)).toContain('selects no pods (app=typo)');
});

test.concurrent('a workload that breaks after its own step prevents COMPLETE', async (context) => {
  const ns = await serversNamespace(context);
  const folder = await serversPackage(context, {
    container: probed,
    tasks: [task('gate', 'Wait', { apiVersion: 'v1', kind: 'ConfigMap', name: 'gate' })],
    plans: { deploy: planOf(['app', 'gate']) },
  });
  const cli = ns.start(['install', folder, '--verbose']);
  await cli.waitFor(/ConfigMap gate does not exist yet/);
  await ns.inPod('touch /shared/unready-db-0');
  await eventually(async () => expect((await ns.get('StatefulSet', 'db')).status.readyReplicas ?? 0).toBe(0));
  await ns.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'gate' } });
  await cli.waitFor(/StatefulSet db: 0 of 1 pod ready: Pod db-0: container app fails its readiness probe/);
  expect((await ns.list('PlanRun'))[0].status.state).toBe('IN_PROGRESS');
  await ns.inPod('rm /shared/unready-db-0');
  await expectExit(cli.done, 0);
});
