// Implements `npm run screenshots`. It makes the README's picture on a temporary cluster. Given a folder, it also
// puts every screen there, in both themes and at both widths. Names after the folder choose among the screens.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { cached } from '../../test/cluster/cache.ts';
import { say } from '../../test/cluster/command.ts';
import { unpackDebian } from '../../test/cluster/debian.ts';
import { launchBrowser, openPage } from '../../test/support/browser.ts';
import { startProcess } from '../../test/support/process.ts';
import { root } from '../bundle.ts';
import { startPlayground } from '../playground.ts';
import { type Scene, setScene } from './scene.ts';

/** A screen is ready once it has this text, which `act` may have to bring about. */
type Screen = [name: string, address: string, text: string, act?: (page: Page) => Promise<void>];

const SHOP = '/instances/prod/shop';
const WIDTHS = { wide: { width: 1280, height: 800 }, phone: { width: 390, height: 800 } };

function review(field: string, text: string): (page: Page) => Promise<void> {
  return async (page) => {
    await page.getByRole('textbox', { name: field }).fill(text);
    await page.getByRole('button', { name: 'Review' }).click();
  };
}

function screensOf({ complete, approval, failed, running }: Scene): Screen[] {
  return [
    ['list', '/', 'Drifted'],
    ['instance', SHOP, 'shop-db-2'],
    ['instance-stuck', '/instances/staging/preview', 'preview-db-0'],
    ['parameters', `${SHOP}/parameters`, 'LOG_LEVEL'],
    ['plans', `${SHOP}/plans`, 'primary-down'],
    ['history', `${SHOP}/history`, 'LOG_LEVEL'],
    ['drift', '/instances/prod/sessions/drift', '1024mb'],
    ['run-approval', approval, 'Send all traffic'],
    ['run-live', running, 'indexed part'],
    ['run-failed', failed, 'building index'],
    ['run-complete', complete, 'Proof'],
    ['timeline', `${complete}/timeline`, 'migrate'],
    ['logs', `${failed}/logs`, 'building index'],
    ['trigger', `${SHOP}?action=trigger&plan=release`, 'REHEARSE'],
    ['update-refused', `${SHOP}?action=update`, 'This is not accepted', review('REPLICAS', '12')],
    ['update-review', `${SHOP}?action=update`, 'The same from a terminal', review('REPLICAS', '1')],
    ['cancel', `${running}?action=cancel`, 'The same from a terminal'],
    ['approve', `${approval}?action=approve`, 'The same from a terminal'],
    ['resume', `${failed}?action=resume`, 'The same from a terminal'],
    ['rollback', `${SHOP}?action=rollback`, 'The same from a terminal'],
    ['no-match', '/?q=nothing', 'No Instance matches'],
    ['gone', '/instances/prod/nothing', 'does not exist'],
  ];
}

/** A server has only DejaVu, which is much wider than the fonts that users have. */
async function fontSettings(): Promise<Record<string, string>> {
  const folder = await cached('fonts', async (into) => {
    await unpackDebian(['fonts-inter', 'fonts-jetbrains-mono'], into);
    await writeFile(
      join(into, 'fonts.conf'),
      `<fontconfig><dir>${into}/usr</dir><cachedir>${into}/cache</cachedir></fontconfig>`,
    );
  });
  return { FONTCONFIG_FILE: join(folder, 'fonts.conf') };
}

async function show(page: Page, [, address, text, act]: Screen): Promise<void> {
  await page.goto(new URL(address, page.url()).href);
  await act?.(page);
  await page.getByText(text).filter({ visible: true }).first().waitFor();
}

async function saveAllLooks(page: Page, stem: string): Promise<void> {
  const fullPage = (await page.getByRole('dialog').count()) === 0;
  for (const [width, size] of Object.entries(WIDTHS).toReversed()) {
    await page.setViewportSize(size);
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${stem}-${width}-${colorScheme}.png`, fullPage });
    }
  }
}

async function photograph(browser: Browser, ui: { url: string; stop(): void }): Promise<void> {
  const [folder, ...names] = process.argv.slice(2);
  const { page } = await openPage(browser, { viewport: WIDTHS.wide });
  const take = async (screen: Screen): Promise<void> => {
    const [name] = screen;
    if (!folder || (names.length > 0 && !names.includes(name))) return;
    say(`taking ${name}`);
    await show(page, screen);
    await saveAllLooks(page, join(folder, name));
  };
  await page.goto(ui.url);
  await page.getByText('No Instances yet').waitFor();
  await take(['empty', '/', 'No Instances yet']);
  await take(['no-token', '/?token=wrong', 'needs a valid token']);
  const scene = await setScene(playground);
  await page.setViewportSize({ width: 1200, height: 1020 });
  await show(page, ['readme', `${scene.approval}?step=upgrade/migrate`, 'building index']);
  await page.screenshot({ path: join(root, 'docs/images/run.png') });
  for (const screen of screensOf(scene)) await take(screen);
  const stop = async (): Promise<void> => {
    await page.getByText('indexed part').first().waitFor();
    ui.stop();
  };
  await take(['stale', scene.running, 'What you see is from', stop]);
}

const playground = await startPlayground([]);
const start = (...args: string[]): ReturnType<typeof startProcess> =>
  startProcess(process.execPath, [join(playground.cluster.folder, 'bin/kplan.cjs'), ...args], {
    env: { KUBECONFIG: playground.cluster.kubeconfig },
  });
const controller = start('controller', '--address=127.0.0.1', '--port=0');
const server = start('ui', '--no-open');
let browser: Browser | undefined;
try {
  await controller.waitFor(/"leading"/);
  const [url] = await server.waitFor(/http:\S+/);
  browser = await launchBrowser(await fontSettings());
  await photograph(browser, { url, stop: () => server.kill() });
} finally {
  await browser?.close();
  for (const child of [server, controller]) child.kill('SIGKILL');
  await playground.cluster.stop();
}
