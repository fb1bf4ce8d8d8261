import { expect, test } from 'vitest';
import { TriggeredRuns } from '../../../../engine/authoring/test/cluster/triggered-runs.ts';
import { ensureInitialized } from '../../../support/cli.ts';
import { testNamespace } from '../../../support/namespace.ts';
import { connect } from '../../kube/client.ts';

test("only a trigger's own runs since the fault are awaited, in order and once each", async (context) => {
  await ensureInitialized();
  const ns = await testNamespace(context);
  const runs = new TriggeredRuns(await connect(context, { kubeconfig: ns.kubeconfig, namespace: ns.name }));
  const end = (name: string, state: string) =>
    ns.patch('PlanRun', name, { status: { state } }, { subresource: 'status' });
  const fire = async (
    name: string,
    number: number,
    state: string,
    { trigger = 'down', instance = 'app' } = {},
  ) => {
    const spec = { instance, plan: 'heal', trigger: { name: trigger, number } };
    await ns.apply({ apiVersion: 'kplan.dev/v1', kind: 'PlanRun', metadata: { name }, spec });
    await end(name, state);
  };
  const operator = { triggers: [{ name: 'down' }, { name: 'full' }] };
  const focus = { namespace: ns.name, instance: 'app', package: { operator }, outputs: {} } as never;
  const next = async (trigger: string, signal = context.signal) =>
    (await runs.next(trigger, focus, signal, () => {})).metadata.name;

  await fire('ended-before', 1, 'COMPLETE');
  await fire('began-before', 2, 'IN_PROGRESS');
  await runs.markFault();
  await end('began-before', 'COMPLETE');
  await fire('other-trigger', 1, 'COMPLETE', { trigger: 'full' });
  await fire('other-instance', 1, 'COMPLETE', { instance: 'other' });
  await fire('healed', 3, 'SKIPPED');
  await fire('z-first', 4, 'FAILED');
  await fire('a-second', 5, 'COMPLETE');
  expect([await next('down'), await next('down')]).toEqual(['z-first', 'a-second']);
  await expect(next('down', AbortSignal.abort(new Error('time is up')))).rejects.toThrow(
    'time is up\ntrigger down has run no plan since the fault',
  );
  await expect(next('dawn')).rejects.toThrow('did you mean down');
});
