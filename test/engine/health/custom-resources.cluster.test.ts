import { describe, expect, test } from 'vitest';
import { STATUS_GRACE_MS } from '../../../engine/health/status/freshness.ts';
import { allSteps, appFiles, testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { podSpec } from '../../support/manifests.ts';
import { writePackage } from '../../support/package-folder.ts';
import { requireRealPods } from '../../support/real-pods.ts';
import { widgets } from '../../support/widgets.ts';
import {
  account,
  adminBinding,
  instance,
  operatorVersion,
  startController,
  tenantIn,
} from '../controller/tenant.ts';
import { expectExit } from '../tasks/servers.ts';

/** A package that applies a Widget whose size is a parameter. `more` adds to it, given the Widget's type. */
async function widgetApp(context, more = (_type: object) => ({}), subresources?: object) {
  const kind = await widgets(context);
  await kind.define(subresources);
  const files = appFiles({
    parameters: [{ name: 'SIZE', default: 'small' }],
    apply: { widget: { ...kind.widget, spec: { size: '{{params.SIZE}}' } } },
    plans: { deploy: ['widget'] },
    ...more(kind.type),
  });
  const folder = await writePackage(context, files);
  const start = (...args: string[]) => kind.ns.start([...args, '--instance', 'a']);
  return {
    ...kind,
    start,
    install: () => start('install', folder),
    installAs: async (status: object) => {
      const cli = start('install', folder);
      await eventually(() => kind.report(status));
      await expectExit(cli.done, 0);
    },
  };
}

describe.concurrent('a new custom resource', () => {
  test('waits for a first status, then for a sign in it, and fails on a bad one', async (context) => {
    const { install, report } = await widgetApp(context);
    const cli = install();
    await cli.waitFor(/Widget w: has no status yet/);
    await report({ observedGeneration: 1 });
    await cli.waitFor(/neither health nor trouble: \{observedGeneration: 1\}. Add health:/);
    await report({ phase: 'Failed' });
    expect(await expectExit(cli.done, 1)).toContain('Widget w: phase is Failed');
  });

  test.for([
    ['its kind has no status subresource', () => ({}), {}],
    ["its rule is 'true'", (type) => ({ operator: { health: [{ ...type, healthy: 'true' }] } }), undefined],
  ])('only has to exist if %s', async ([, more, subresources], context) => {
    const { install } = await widgetApp(context, more, subresources);
    expect(await expectExit(install().done, 0)).toContain('COMPLETE');
  });
});

describe.concurrent('a status that names no generation', () => {
  const unawaited = { widget: ['Apply', { resources: ['widget.yaml'], wait: false }] };
  const thenWait = (spec: object) => (type: object) => ({
    tasks: { ...unawaited, wait: ['Wait', { ...type, name: 'w', ...spec }] },
    plans: { deploy: ['widget', 'wait'] },
  });

  const lastStep = (run) => allSteps(run).at(-1).finishedAt;

  // Nothing touches the Widget after the update, so these also show that the wait ends by the clock alone.
  test.for([
    ['the Apply', undefined, lastStep],
    ['the final check', () => ({ tasks: unawaited }), (run) => run.status.finishedAt],
    ['a Wait', thenWait({}), lastStep],
    ['a condition', thenWait({ until: 'object.status.phase == "Running"' }), lastStep],
  ])('is believed by %s only once it has settled', async ([, more, endOf], context) => {
    const { installAs, start, read } = await widgetApp(context, more);
    await installAs({ phase: 'Running' });
    const { code, output, json } = await start('update', '-p', 'SIZE=large', '-o', 'json').done;
    expect(code, output).toBe(0);
    const changed = (await read()).metadata.managedFields.find(({ operation }) => operation === 'Apply').time;
    expect(Date.parse(endOf(json())) - Date.parse(changed)).toBeGreaterThanOrEqual(STATUS_GRACE_MS);
  });
});

test.concurrent("the controller's Ready needs the same proof, between runs too", async (context) => {
  const { ns, type, widget, define, report } = await widgets(context);
  const rules = [{ apiGroups: [type.apiVersion.split('/')[0]], resources: ['widgets'], verbs: ['*'] }];
  const role = { apiVersion: adminBinding.apiVersion, kind: 'Role', metadata: { name: 'widgets' }, rules };
  const roleRef = { ...adminBinding.roleRef, kind: 'Role', name: 'widgets' };
  await Promise.all([define(), startController(ns)]);
  await ns.apply([account, adminBinding, role, { ...adminBinding, metadata: role.metadata, roleRef }]);
  await ns.apply([operatorVersion({ apply: { widget }, plans: { deploy: ['widget'] } }), instance()]);
  const { whenReady, whenCondition } = tenantIn(ns);
  await eventually(() => report({ phase: 'Running' }));
  await whenReady();
  await report({ phase: 'Purple' });
  const message = expect.stringContaining('Widget w: its status shows neither health nor trouble');
  await whenCondition('Ready', { status: 'False', message });
  await report({ phase: 'Running' });
  await whenReady();
});

test.concurrent('a Pod with a new image is not judged by its old container', async (context) => {
  await requireRealPods(context);
  const spec = podSpec(
    'exec sleep 9999',
    { image: '{{params.IMAGE}}' },
    { terminationGracePeriodSeconds: 2 },
  );
  const app = await testApp(context, {
    parameters: [{ name: 'IMAGE', default: 'busybox:1.35' }],
    apply: { pod: { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, spec } },
    plans: { deploy: ['pod'] },
  });
  await app.ok('install');
  const broken = app.start('update -p IMAGE=missing.invalid/none:1');
  await broken.waitFor(/Pod p: container main cannot pull image/);
  expect(broken.output()).not.toContain('COMPLETE');
});
