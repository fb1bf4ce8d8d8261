// The web view in a browser, with 10,000 Instances: what the list costs, and how soon each screen shows a change.
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { launchBrowser, openPage } from '../support/browser.ts';
import { launchUi } from '../support/ui.ts';
import { type Figure, inParallel, quantile, type Stage } from './stage.ts';
import { smallApp, writeBoth } from './workloads.ts';

const COUNT = 10 * Number(process.env.KPLAN_BENCH_BATCH ?? 1000);
const CHANGES = 20;
const NEXT_FRAME = 'new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))';

/** Installs the small app once, and copies its Instance with the status. That is far quicker than 10,000 rollouts. */
async function fill(stage: Stage) {
  const [{ pkg }, ns] = await Promise.all([writeBoth(stage, 'small', [smallApp()]), stage.namespace()]);
  await stage.kplan(['install', pkg, '--instance', 'app-0', '-n', ns.name]);
  const { apiVersion, kind, metadata, spec, status } = await ns.get('Instance', 'app-0');
  const path = `/apis/kplan.dev/v1/namespaces/${ns.name}`;
  await inParallel(COUNT - 1, 16, async (index) => {
    const name = `app-${index + 1}`;
    const copy = { apiVersion, kind, metadata: { name, labels: metadata.labels }, spec };
    await stage.api.post(`${path}/instances`, copy);
    await stage.api.patch(`${path}/instances/${name}/status`, { status });
  });
  return { ns, path };
}

async function usageOf(pid: number) {
  const fields = (await readFile(`/proc/${pid}/stat`, 'utf8')).split(') ')[1]!.split(' ');
  const peak = /VmHWM:\s+(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))![1];
  return { cpu: (Number(fields[11]) + Number(fields[12])) / 100, memory: Number(peak) / 1024 };
}

async function samples(times: number, measure: (index: number) => Promise<number>) {
  const values: number[] = [];
  for (let index = 0; index < times; index += 1) values.push(await measure(index));
  return values;
}

function spread(what: string, values: number[], atMost?: number): Figure[] {
  return [
    { what: `${what}, median`, value: quantile(values, 0.5), unit: 'ms' },
    { what: `  slowest of ${values.length}`, value: quantile(values, 1), unit: 'ms', atMost },
  ];
}

/** Resolves in the first frame that has this text. Playwright's own waits look too seldom. */
function shows(page: Page, selector: string, text: string) {
  return page.evaluate(`new Promise(function look(done) {
    const found = document.querySelector(${JSON.stringify(selector)})?.textContent.includes(${JSON.stringify(text)});
    requestAnimationFrame(() => (found ? done() : look(done)));
  })`);
}

async function timeOf(action: () => Promise<unknown>) {
  const began = performance.now();
  await action();
  return performance.now() - began;
}

/** The processor time of the page's own thread decides whether a frame is late. */
async function listCosts(page: Page): Promise<Figure[]> {
  const tools = await page.context().newCDPSession(page);
  await tools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busy = async () =>
    (await tools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')!.value;
  const costs = (times: number, act: (index: number) => Promise<unknown>) =>
    samples(times, async (index) => {
      const before = await busy();
      await act(index);
      await page.evaluate(NEXT_FRAME);
      return ((await busy()) - before) * 1000;
    });
  const steps = await costs(60, () => page.evaluate('scrollBy(0, 120)'));
  const jumps = await costs(30, () => page.evaluate('scrollBy(0, 10000)'));
  await page.getByLabel('Search').focus();
  const keys = await costs(32, (index) => page.keyboard.press('app-1234'[index % 16] ?? 'Backspace'));
  return [
    ...spread('a scroll by 120 pixels', steps),
    ...spread('a jump to other rows', jumps),
    ...spread('a key in the search', keys),
  ];
}

export async function ui(stage: Stage): Promise<Figure[]> {
  const { ns, path } = await fill(stage);
  const [view, browser] = await Promise.all([launchUi({ kubeconfig: stage.kubeconfig }), launchBrowser()]);
  try {
    const { page } = await openPage(browser);
    const open = (address: string, selector: string, text: string) =>
      timeOf(() => page.goto(new URL(address, view.url).href).then(() => shows(page, selector, text)));
    const all = COUNT.toLocaleString('en');
    const first = await open(view.url, '.facts', all);
    const again = await open('/', '.facts', all);
    const costs = await listCosts(page);
    const delays = (selector: string, change: (index: number) => [string, object, string]) =>
      samples(CHANGES, (index) => {
        const [target, patch, text] = change(index);
        return timeOf(() =>
          stage.api.patch(`${path}/${target}`, patch).then(() => shows(page, selector, text)),
        );
      });
    const inList = await delays('.chips a[href$=suspended] .count', (index) => [
      `instances/app-${index + 1}`,
      { spec: { suspend: true } },
      `${index + 1}`,
    ]);
    // The server works out every row again twice a minute.
    const before = await usageOf(view.server.pid);
    await sleep(30_000);
    const after = await usageOf(view.server.pid);

    const home = `/instances/${ns.name}/app-0`;
    await open(home, 'main', 'healthy');
    const inInstance = await delays('main', (index) => [
      'instances/app-0/status',
      { status: { state: { note: `change ${index}.` } } },
      `change ${index}.`,
    ]);
    const [{ metadata }] = await ns.list('PlanRun');
    await open(`${home}/runs/${metadata.name}`, 'main', 'Proof');
    const inRun = await delays('main', (index) => [
      `planruns/${metadata.name}/status`,
      { status: { message: `change ${index}.` } },
      `change ${index}.`,
    ]);
    return [
      { what: `the first list of ${COUNT}`, value: first / 1000, unit: 's' },
      { what: '  a reload', value: again / 1000, unit: 's' },
      ...costs,
      ...spread('a change in the list', inList, 1000),
      ...spread('a change of an Instance', inInstance, 1000),
      ...spread('a change of a run', inRun, 1000),
      { what: 'the idle server', value: (after.cpu - before.cpu) / 0.3, unit: '% of a core' },
      { what: "the server's peak memory", value: after.memory, unit: 'MiB' },
    ];
  } finally {
    await Promise.all([browser.close(), view.stop()]);
  }
}
