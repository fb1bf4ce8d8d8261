import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { sh } from '../../../support/manifests.ts';
import {
  budgetOf,
  crash,
  expectExit,
  INSTANCE,
  installServers,
  note,
  planOf,
  probed,
  RESUME,
  task,
  trigger,
  update,
} from '../servers.ts';

const rollWith = (spec: object) => task('roll', 'Roll', { statefulSet: 'db', ...spec });
const rollingUpdate = { update: planOf(['app', 'roll']) };

test.concurrent(
  'last is asked again before each pod, and before is repeated until it passes',
  async (context) => {
    const ns = await installServers(context, {
      replicas: 3,
      tasks: [
        rollWith({
          container: 'app',
          last: sh('test $HOSTNAME = $(cat /shared/leader) || { test -e /shared/leader || exit 7; exit 1; }'),
          before: sh('test -e /shared/go || { echo not in sync; exit 1; }'),
          after: sh('echo db-0 > /shared/leader'),
        }),
      ],
      plans: rollingUpdate,
    });
    const before = await ns.uids();
    const cli = ns.start(update('VERSION=two'));
    await cli.waitFor(/Pod db-2: last exited with 7, not 0 \(yes\) or 1 \(no\)/);
    await ns.inPod('echo db-2 > /shared/next; mv /shared/next /shared/leader');
    await cli.waitFor(/Pod db-1: before exited with 1: not in sync/);
    expect(await ns.uids()).toEqual(before);
    await ns.inPod('touch /shared/go');
    await expectExit(cli.done, 0);
    expect((await ns.log()).slice(3)).toEqual(['start db-1', 'start db-2', 'start db-0']);
  },
);

test.concurrent(
  'with all each pod goes once, and after stays owed, across a crash and a cancel',
  async (context) => {
    const ns = await installServers(context, {
      replicas: 2,
      tasks: [
        rollWith({
          all: true,
          after: sh('test -e /shared/go-$HOSTNAME && echo after $HOSTNAME >> /shared/log'),
        }),
        task('finish', 'Roll', { statefulSet: 'db', after: note('finish') }),
      ],
      plans: { restart: planOf(['roll']), finish: planOf(['finish']) },
    });
    const first = ns.start(trigger('restart'));
    await first.waitFor(/Pod db-1: after exited with 1/);
    await crash(ns, first);
    await ns.inPod('touch /shared/go-db-1');

    const second = ns.start(RESUME);
    await second.waitFor(/Pod db-0: after exited with 1/);
    await ns.kplan(['plan', 'cancel', ...INSTANCE]);
    await expectExit(second.done, 1);

    await expectExit(ns.kplan(trigger('finish')), 0);
    expect((await ns.log()).slice(2)).toEqual(['start db-1', 'after db-1', 'start db-0', 'finish db-0']);
  },
);

test.concurrent(
  'a budget holds the roll, and so does a pod that turns unready during before',
  async (context) => {
    const ns = await installServers(context, {
      replicas: 2,
      container: probed,
      tasks: [
        rollWith({ before: sh('touch /shared/asked; while test -e /shared/slow; do sleep 0.2; done') }),
      ],
      plans: rollingUpdate,
    });
    await ns.apply(budgetOf({ maxUnavailable: 0 }));
    const before = await ns.uids();
    const cli = ns.start([...update('VERSION=two'), '--verbose']);
    await cli.waitFor(/Pod db-1: cannot be evicted yet: The disruption budget db needs 2 healthy pods/);

    await ns.inPod('touch /shared/slow; rm /shared/asked; until test -e /shared/asked; do sleep 0.2; done');
    await ns.remove('PodDisruptionBudget', 'db');
    await ns.inPod('touch /shared/unready-db-0');
    await eventually(async () => expect((await ns.get('StatefulSet', 'db')).status.readyReplicas).toBe(1));
    await ns.inPod('rm /shared/slow');
    await cli.waitFor(/0 of 2 pods done: Pod db-0/);
    expect((await ns.uids())['db-1']).toBe(before['db-1']);
    await ns.inPod('rm /shared/unready-db-0');
    await expectExit(cli.done, 0);
  },
);

test.concurrent(
  'a bad revision stops at one pod, which the correction replaces first, past the budget and without before',
  async (context) => {
    const ns = await installServers(context, {
      replicas: 2,
      container: probed,
      set: { podManagementPolicy: 'OrderedReady' },
      tasks: [
        rollWith({ before: note('before'), after: note('after') }),
        task('write', 'Apply', { resources: ['set.yaml'], wait: false }),
      ],
      plans: { update: planOf(['write', 'roll']) },
    });
    const bad = ns.start(update('VERSION=bad'));
    await bad.waitFor(/Pod db-1: container app crash-loops \(CrashLoopBackOff\): exited with 3/);
    await ns.apply(budgetOf({ minAvailable: 2 }));

    const good = ns.start(update('VERSION=two'));
    await eventually(async () => expect(await ns.log()).toContain('after db-1'));
    await ns.remove('PodDisruptionBudget', 'db');
    await expectExit(good.done, 0);
    // A refused eviction repeats `before`.
    const log = (await ns.log())
      .slice(2)
      .filter((line, index, all) => line !== 'before db-0' || all[index - 1] !== line);
    expect(log).toEqual([
      'before db-1',
      'start db-1',
      'after db-1',
      'before db-0',
      'start db-0',
      'after db-0',
    ]);
  },
);
