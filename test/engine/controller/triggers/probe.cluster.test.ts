import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { secret, sh, workload } from '../../../support/manifests.ts';
import { requireRealPods } from '../../../support/real-pods.ts';
import { adminBinding, instance, served } from '../tenant.ts';
import { firingsIn, withTriggers } from './app.ts';

const probing = (name: string, command: string[], when: string, more = {}) => ({
  name,
  probe: { pod: 'db-0', command, every: '2s', timeout: '1m', ...more },
  when,
  plan: 'heal',
  cooldown: '1h',
});

test('probes fire or say why they cannot see, show no secret, and a new pod gets its role', async (context) => {
  await requireRealPods(context);
  const env = [{ name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'login', key: 'token' } } }];
  const print = sh('echo PERCENT=91; echo TOKEN=$TOKEN; echo OTHER=unread');
  const triggers = [
    probing('full', print, 'int(outputs.PERCENT) > 80 && outputs.TOKEN != ""'),
    probing('exit-code', sh('exit 3'), 'exitCode == 3'),
    probing('fails', sh('echo "error: $TOKEN is wrong" >&2; exit 1'), 'true'),
    probing('no-number', print, 'int(outputs.TOKEN) > 1'),
    probing('no-program', ['absent'], 'true'),
    probing('no-pod', ['true'], 'true', { pod: 'absent' }),
    probing('hangs', ['sleep', '3600'], 'true', { timeout: '1s' }),
  ];
  const roles = [{ statefulSet: 'db', role: "'primary'" }];
  const app = await served(
    context,
    withTriggers(triggers, {
      apply: { base: workload('StatefulSet', 'db', {}, { env }) },
      operator: { roles },
    }),
  );
  const { ns } = app;
  const { firings, whenRecord, whenBlind } = firingsIn(ns);
  // The account that kplan install makes has only edit.
  await ns.remove('RoleBinding', adminBinding.metadata.name);
  await ns.apply({ ...adminBinding, roleRef: { ...adminBinding.roleRef, name: 'edit' } });
  await ns.apply([secret('login', { token: 'very-secret-value' }), instance()]);
  await app.whenReady();
  await whenRecord('full', { firings: 1 });
  await whenRecord('exit-code', { firings: 1 });
  await whenBlind('fails', /the probe exited with 1: error: \[redacted\] is wrong/);
  await whenBlind('no-number', /cannot evaluate/);
  await whenBlind('no-program', /executable file not found in container main: absent/);
  await whenBlind('no-pod', /Pod absent does not exist/);
  await whenBlind('hangs', /an earlier probe still runs/);
  expect((await firings('full'))[0].spec.trigger.saw).toBe(
    'the probe in Pod db-0: outputs.PERCENT is "91", outputs.TOKEN is "[redacted]"',
  );
  const stored = await Promise.all(['PlanRun', 'Instance', 'Event'].map((kind) => ns.list(kind)));
  expect(stored[0].flatMap(({ spec }) => spec.trigger?.name ?? []).sort()).toEqual(['exit-code', 'full']);
  expect(JSON.stringify(stored) + app.controller.process.output()).not.toContain('very-secret');

  const { uid } = (await ns.get('Pod', 'db-0')).metadata;
  await ns.remove('Pod', 'db-0');
  await eventually(async () => {
    const { metadata } = await ns.get('Pod', 'db-0');
    expect([metadata.uid === uid, metadata.labels['kplan.dev/role']]).toEqual([false, 'primary']);
  });
});
