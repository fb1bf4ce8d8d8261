import { expect, test } from 'vitest';
import { ensureInitialized, kplan } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { testNamespace } from '../../support/namespace.ts';
import { adminBinding, instance, operatorVersion, planRun } from '../controller/tenant.ts';

test.concurrent('the CRDs refuse what they can tell is wrong', async (context) => {
  const [ns] = await Promise.all([testNamespace(context), ensureInitialized()]);
  const run = planRun('run', 'backup');
  await ns.apply([
    operatorVersion({ plans: {} }),
    { ...run, spec: { ...run.spec, args: { A: 1 }, cancel: 'graceful' } },
  ]);
  const changeRun = (spec: object) => ns.patch('PlanRun', 'run', { spec });
  await expect(changeRun({ plan: 'other' })).rejects.toThrow('plan is immutable');
  await expect(changeRun({ args: { A: 2 } })).rejects.toThrow('args are immutable');
  await expect(changeRun({ cancel: null })).rejects.toThrow('cannot be taken back');
  await expect(ns.patch('OperatorVersion', 'app-1', { spec: { files: { a: 'b' } } })).rejects.toThrow(
    'is immutable',
  );
  await expect(ns.apply(instance({ drift: 'mend' }))).rejects.toThrow('Unsupported value');
  await expect(ns.apply(instance({ schedules: [{ plan: 'a', cron: 'daily' }] }))).rejects.toThrow('cron');
  await expect(ns.apply(instance({}, { name: 'a'.repeat(64) }))).rejects.toThrow('at most 63 characters');
  await eventually(async () =>
    expect((await ns.kubectl(['explain', 'instance.spec.drift'])).output).toContain('Default: report'),
  );
});

test.concurrent('the built-in view role reads Instances, and edit writes them', async (context) => {
  const [ns] = await Promise.all([testNamespace(context), ensureInitialized()]);
  const bind = (name: string) => ({
    ...adminBinding,
    metadata: { name },
    roleRef: { ...adminBinding.roleRef, name },
    subjects: [{ kind: 'User', name }],
  });
  await ns.apply([bind('view'), bind('edit')]);
  const may = async (user: string, verb: string) =>
    (await ns.kubectl(['auth', 'can-i', verb, 'instances.kplan.dev', '--as', user])).stdout.trim();
  await eventually(async () =>
    expect([await may('view', 'list'), await may('edit', 'create')]).toEqual(['yes', 'yes']),
  );
  expect(await may('view', 'create')).toBe('no');
});

test.concurrent('limited to namespaces, the controller gets Roles only', async () => {
  const flags = 'init --controller-only --image kplan --watch-namespace a,b --dry-run -o json';
  const { items } = (await kplan(flags.split(' '))).json();
  expect(items.filter(({ metadata }) => !['a', 'b'].includes(metadata.namespace))).toEqual([]);
  expect(items.filter(({ kind }) => kind === 'Role')).toHaveLength(2);
  expect((await kplan(['init', '--shard', 'a'])).code).toBe(2);
});
