// The list, the page of an Instance and the states of a connection, in a real browser.
import { expect, test } from 'vitest';
import { instance, operatorVersion, startController } from '../../engine/controller/tenant.ts';
import { appFiles } from '../../support/app.ts';
import { ensureInitialized } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { configMap, workload } from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';
import { writePackage } from '../../support/package-folder.ts';
import { privateCluster } from '../../support/private-cluster.ts';
import { testApi } from '../../support/test-api.ts';
import { startUi } from '../../support/ui.ts';
import { hasFocus, reads, REFUSED, useBrowser } from './visit.ts';

const visit = useBrowser();

const simple = {
  apply: { config: configMap('{{instance.name}}-config', { size: 'small' }) },
  plans: { deploy: ['config'] },
};

test.concurrent(
  'an Instance shows its pods, children, schedules, triggers and drift, until it is gone',
  async (context) => {
    const ns = await testNamespace(context);
    const child = await writePackage(context, appFiles({ ...simple, operator: { name: 'cache' } }));
    const folder = await writePackage(
      context,
      appFiles({
        apply: { ...simple.apply, db: workload('StatefulSet', 'db') },
        tasks: {
          elect: ['Remember', { primary: 'db-0' }],
          cache: ['Operator', { package: child }],
        },
        plans: { deploy: ['elect', 'config', 'db', 'cache'], backup: ['config'] },
        operator: {
          roles: [{ statefulSet: 'db', role: "pod.metadata.name == state.primary ? 'primary' : 'replica'" }],
          schedules: [{ plan: 'backup', cron: '0 3 29 2 *' }],
          triggers: [
            {
              name: 'on-request',
              watch: { apiVersion: 'v1', kind: 'ConfigMap', name: 'request' },
              when: 'object != null',
              plan: 'backup',
            },
          ],
        },
      }),
    );
    await startController(ns);
    const installed = await ns.kplan(['install', folder, '--instance', 'app']);
    expect(installed.code, installed.output).toBe(0);
    const ui = await startUi(context);
    const { page, main, heading, region, tab, fitsPhone } = await visit(
      context,
      `${ui.url}&namespace=${ns.name}`,
    );

    const row = main.getByRole('row').filter({ has: page.getByRole('link', { name: 'app', exact: true }) });
    await reads(row, /Ready[^]*app\s+1\.0\.0[^]*deploy[^]*backup in \d+/);
    await ns.patch('ConfigMap', 'app-config', { data: { size: 'large' } });
    await reads(row, /Drifted[^]*app-config/);
    await row.click({ position: { x: 5, y: 5 } });
    await reads(region('Objects'), /StatefulSet db[^]*Pod db-0 .*primary[^]*Healthy/);
    await reads(region('Conditions'), /drift/i);
    await reads(region('Stored state'), /primary\s+"db-0"/);
    await fitsPhone();

    await region('Children').getByRole('link', { name: 'app-cache' }).click();
    await reads(heading, /app-cache\s+Ready/);
    await reads(main, 'Child of app');
    await page.goBack();
    await tab('Plans');
    await reads(region('Schedules'), /backup\s+0 3 29 2 \* UTC\s+in \d+/);
    await reads(region('Triggers'), /on-request\s+backup\s+Active/);
    await fitsPhone();
    await tab('History');
    await reads(region('History'), /deploy[^]*Complete/);
    await fitsPhone();
    await tab('Drift');
    await page.reload();
    await reads(region('Drift'), /- +size: large\n+\+ +size: small/);
    await fitsPhone();
    await ns.patch('ConfigMap', 'app-config', { data: { size: 'small' } });
    await reads(region('Drift'), 'Nothing has drifted');

    // The theme follows the system until the user chooses one, and the choice outlasts a reload.
    const ground = () => page.evaluate('getComputedStyle(document.documentElement).backgroundColor');
    const light = await ground();
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await ground()).not.toBe(light);
    await page.getByRole('button', { name: 'Switch to light' }).click();
    await page.reload();
    await reads(heading, 'app');
    expect(await ground()).toBe(light);

    await ns.remove('Instance', 'app');
    await page.getByRole('heading', { name: 'This Instance does not exist' }).waitFor();
  },
);

test.concurrent(
  'the list goes from no CRDs to many Instances, and never looks live when it is not',
  async (context) => {
    const { kubeconfig } = await privateCluster(context);
    const proxy = await faultProxy(context, { kubeconfig });
    const ui = await startUi(context, { kubeconfig: proxy.kubeconfig });
    const noServer = /ERR_CONNECTION_(REFUSED|RESET)|WebSocket connection to/;
    const { page, main, connection, action, fitsPhone } = await visit(context, ui.url, [noServer]);
    const { keyboard } = page;
    const table = main.getByRole('table');
    const link = (name: string) => table.getByRole('link', { name, exact: true });
    const hasRows = (count: number) =>
      eventually(async () => expect(await table.getAttribute('aria-rowcount')).toBe(String(count + 1)));

    await reads(main, /kplan is not set up in this cluster[^]*kplan init/);
    expect(page.url()).not.toContain(ui.token);
    await ensureInitialized(kubeconfig);
    await reads(main, /No Instances yet[^]*kplan install zookeeper --context \S+/);
    await reads(connection, /^Live$/);

    const ns = await testNamespace(context, { kubeconfig });
    const failing = {
      tasks: {
        look: [
          'Get',
          { apiVersion: 'v1', kind: 'ConfigMap', name: 'room', outputs: { found: 'object != null' } },
        ],
        check: ['Assert', { that: 'outputs.look.found', message: '<i>no room</i>' }],
      },
      plans: { deploy: ['look', 'check'] },
    };
    const folder = await writePackage(context, appFiles({ ...failing, operator: { name: 'other' } }));
    const many = Array.from({ length: 100 }, (_, index) => instance({}, { name: `app-${100 + index}` }));
    await ns.apply([operatorVersion(simple), ...many]);
    await ns.kplan(['install', folder, '--instance', 'zz-broken']);
    await hasRows(101);
    await reads(table.getByRole('row').nth(1), /zz-broken[^]*Failed[^]*<i>no room<\/i>/);
    await fitsPhone();

    // No controller has kept this schedule.
    const scheduledPlans = [{ id: 'a', plan: 'deploy', cron: '0 3 * * *', nextRun: '2020-01-01T03:00:00Z' }];
    const ofFirst = `/apis/kplan.dev/v1/namespaces/${ns.name}/instances/app-100/status`;
    await testApi(kubeconfig).patch(ofFirst, { status: { scheduledPlans } });
    await reads(table.getByRole('row').nth(2), /deploy was due \d+d ago/);

    // Only the rows in sight exist, and Back returns to the same place.
    expect(await table.getByRole('row').count()).toBeLessThan(40);
    await keyboard.press('End');
    await link('app-199').click();
    await reads(main, /app-199[^]*Nothing executes this work/);
    await page.goBack();
    await link('app-199').waitFor();
    expect(await link('zz-broken').count()).toBe(0);

    // The search and the filters are in the address.
    await keyboard.press('/');
    await keyboard.type('app-15');
    await hasRows(10);
    await link('app-150').focus();
    await keyboard.press('ArrowDown');
    await hasFocus(link('app-151'));
    await page.reload();
    await hasRows(10);
    await main.getByLabel('Operator').selectOption('other');
    await main.getByRole('link', { name: 'Clear the search' }).click();
    await main.getByLabel('Namespace').selectOption(ns.name);
    await main.getByRole('link', { name: 'Needs attention 1' }).click();
    await hasRows(1);
    expect(new URL(page.url()).search).toBe(`?namespace=${ns.name}&state=attention`);
    await page.goBack();
    await hasRows(101);

    await link('zz-broken').click();
    for (const [fault, title] of [
      ['drop', 'The cluster cannot be reached'],
      [{ status: 401 }, 'Your login has expired'],
      [{ status: 403 }, 'You are not allowed to see this'],
    ] as const) {
      await reads(connection, /^Live$/);
      await eventually(async () => expect(await action('Resume').isEnabled()).toBe(true));
      const mend = proxy.intercept(() => fault);
      proxy.resetConnections();
      await reads(page.getByRole('alert'), new RegExp(`${title}[^]*What you see is from`));
      await reads(connection, 'Not live');
      await reads(main, 'no room');
      expect(await action('Resume').isDisabled()).toBe(true);
      mend();
    }
    await reads(connection, /^Live$/);
    expect(await page.getByRole('alert').count()).toBe(0);

    const stranger = await visit(context, `${ui.origin}/?token=wrong`, [REFUSED, noServer]);
    await reads(stranger.main, 'This page needs a valid token');

    await ui.stop();
    await reads(page.getByRole('alert'), 'The connection to kplan ui is lost');
    await eventually(async () => expect(await page.title()).toBe('(not live) zz-broken · kplan'));
  },
);
