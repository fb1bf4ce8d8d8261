import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { configMap, sh, workload } from '../../../support/manifests.ts';
import { requireRealPods } from '../../../support/real-pods.ts';
import { instance, planRun, served } from '../../controller/tenant.ts';
import {
  crash,
  expectExit,
  INSTANCE,
  installServers,
  note,
  planOf,
  RESUME,
  task,
  trigger,
  update,
} from '../servers.ts';

const ROLES = [{ statefulSet: 'db', role: "pod.metadata.name == state.primary ? 'primary' : 'replica'" }];
/** It passes once the pod has logged its start, and spares the wait for a container that has no probe. */
const quickStart = {
  startupProbe: {
    exec: { command: sh('grep -qs ^sleep /proc/[0-9]*/cmdline') },
    periodSeconds: 1,
    timeoutSeconds: 30,
    failureThreshold: 300,
  },
};
const first = task('first', 'Remember', { primary: 'db-2' });
const deploy = planOf(['first', 'app']);

async function rolesOf(ns) {
  return (await ns.list('Pod', 'app=db')).map(({ metadata }) => metadata.labels['kplan.dev/role']);
}

test.concurrent(
  'a Roll restarts the standbys, switches over once across a kill, and then restarts the old primary',
  async (context) => {
    const ns = await installServers(context, {
      replicas: 3,
      roles: ROLES,
      container: quickStart,
      tasks: [
        first,
        task('roll', 'Roll', {
          statefulSet: 'db',
          lastRole: 'primary',
          beforeLast: { plan: 'switchover', args: { TO: 'db-0' } },
          afterEach: { plan: 'check' },
        }),
        task('move', 'Remember', { primary: '{{args.TO}}' }),
        task('promote', 'Exec', { role: 'primary', command: note('promote') }),
        task('gate', 'Wait', { apiVersion: 'v1', kind: 'ConfigMap', name: 'open' }),
        task('check', 'Exec', { pod: '{{state.primary}}', command: note('check') }),
      ],
      plans: {
        deploy,
        update: planOf(['app', 'roll']),
        switchover: { ...planOf(['move', 'promote', 'gate']), parameters: [{ name: 'TO' }] },
        check: planOf(['check']),
      },
    });
    expect(await rolesOf(ns)).toEqual(['replica', 'replica', 'primary']);
    const cli = ns.start(update('VERSION=two'));
    await eventually(
      async () => {
        const runs = JSON.stringify(await ns.list('PlanRun'));
        expect(runs).toMatch(/ConfigMap open/);
      },
      { timeout: 120_000 },
    );
    expect(await rolesOf(ns)).toEqual(['primary', 'replica', 'replica']);
    await crash(ns, cli);
    await ns.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'open' } });
    await expectExit(ns.kplan(RESUME), 0);
    expect((await ns.log()).slice(3)).toEqual([
      'start db-1',
      'check db-2',
      'start db-0',
      'check db-2',
      'promote db-0',
      'start db-2',
      'check db-0',
    ]);
    expect(await rolesOf(ns)).toEqual(['primary', 'replica', 'replica']);
  },
);

test.concurrent(
  'needsRestart replaces the pods that ask for it, and fails if that did not help',
  async (context) => {
    const needsRestart = sh('test -e /tmp/stale || test -e /shared/hopeless-$HOSTNAME');
    const ns = await installServers(context, {
      replicas: 2,
      container: quickStart,
      tasks: [task('roll', 'Roll', { statefulSet: 'db', needsRestart })],
      plans: { reload: planOf(['roll']) },
    });
    await ns.inPod('mkdir -p /tmp; touch /tmp/stale', 'db-0');
    await expectExit(ns.kplan(trigger('reload')), 0);
    expect((await ns.log()).slice(2)).toEqual(['start db-0']);
    await ns.inPod('touch /shared/hopeless-db-1');
    expect(await expectExit(ns.kplan(trigger('reload')), 1)).toContain(
      'Pod db-1 has been replaced, but its needsRestart',
    );
    expect((await ns.log()).slice(2)).toEqual(['start db-0', 'start db-1']);
  },
);

test.concurrent(
  'an Exec runs once in each pod of a role or selector, and waits while there is none',
  async (context) => {
    const ns = await installServers(context, {
      replicas: 3,
      roles: ROLES,
      container: quickStart,
      tasks: [
        first,
        task('ask', 'Exec', { role: 'replica', command: sh('echo NAME=$HOSTNAME'), outputs: true }),
        task('same', 'Assert', {
          that: "outputs.ask == {'db-0': {'NAME': 'db-0'}, 'db-1': {'NAME': 'db-1'}}",
          message: 'wrong',
        }),
        task('fail', 'Exec', { selector: { app: 'db' }, command: note('ran', 'test $HOSTNAME != db-1') }),
        task('none', 'Exec', { role: 'witness', command: note('never') }),
      ],
      plans: {
        deploy,
        ask: planOf(['ask', 'same']),
        fail: planOf(['fail'], { retries: 2 }),
        none: planOf(['none']),
      },
    });
    await expectExit(ns.kplan(trigger('ask')), 0);
    expect(await expectExit(ns.kplan(trigger('fail')), 1)).toContain('had already succeeded in db-0');

    const cli = ns.start(trigger('none'));
    await cli.waitFor(/no pod has the role witness/);
    // A pod that is made again during a run gets its label from the command.
    const { 'db-2': old } = await ns.uids();
    await ns.remove('Pod', 'db-2');
    await eventually(async () => {
      const { uid, labels } = (await ns.get('Pod', 'db-2')).metadata;
      expect([uid === old, labels['kplan.dev/role']]).toEqual([false, 'primary']);
    });
    await ns.kplan(['plan', 'cancel', ...INSTANCE]);
    await expectExit(cli.done, 1);
    expect((await ns.log()).filter((line) => !line.startsWith('start'))).toEqual(['ran db-0', 'ran db-1']);
  },
);

test.concurrent(
  'a Roll chooses again after a failover has made its chosen pod the primary',
  async (context) => {
    await requireRealPods(context);
    const set = { replicas: 2, podManagementPolicy: 'Parallel', updateStrategy: { type: 'OnDelete' } };
    const watch = { apiVersion: 'v1', kind: 'ConfigMap', name: 'alarm' };
    const app = await served(context, {
      apply: { db: workload('StatefulSet', 'db', set, quickStart) },
      tasks: {
        zero: ['Remember', { primary: 'db-0' }],
        one: ['Remember', { primary: 'db-1', failedOver: true }],
        look: [
          'Get',
          {
            apiVersion: 'v1',
            kind: 'Pod',
            selector: 'app=db',
            outputs: { uids: 'objects.map(pod, pod.metadata.uid)' },
          },
        ],
        seen: ['Remember', { seen: '{{outputs.look.uids}}' }],
        roll: [
          'Roll',
          {
            statefulSet: 'db',
            all: true,
            lastPod: '{{state.primary}}',
            before: sh('test -e /go'),
            beforeLast: { plan: 'switchover' },
          },
        ],
      },
      plans: {
        deploy: ['zero', 'db'],
        restart: ['roll'],
        failover: ['one'],
        switchover: ['look', 'seen', 'zero'],
      },
      operator: {
        triggers: [
          {
            name: 'alarm',
            watch,
            when: 'object != null && !has(state.failedOver)',
            plan: 'failover',
            preempt: true,
          },
        ],
      },
    });
    const { ns } = app;
    const uids = async () => (await ns.list('Pod', 'app=db')).map(({ metadata }) => metadata.uid);
    await ns.apply(instance());
    await app.whenReady();
    const before = await uids();
    await ns.apply(planRun('restart', 'restart'));
    await app.whenRun('restart', /Pod db-1: before exited with 1/);
    await ns.apply(configMap('alarm'));
    await app.whenRun('restart', /Pod db-0: before exited with 1/);
    await expectExit(ns.kubectl(['exec', 'db-1', '--', 'touch', '/go']), 0);
    // The pod may be evicted before this command has reported its end.
    await ns.kubectl(['exec', 'db-0', '--', 'touch', '/go']);
    await eventually(async () => expect((await ns.get('PlanRun', 'restart')).status.state).toBe('COMPLETE'), {
      timeout: 180_000,
    });
    const after = await uids();
    expect(after.filter((uid) => before.includes(uid))).toEqual([]);
    expect((await ns.get('Instance', 'app')).status.state).toMatchObject({
      primary: 'db-0',
      seen: [after[0], before[1]],
    });
  },
);
