// This module starts a real browser for the tests of the web view.
import { chromium, type Browser } from 'playwright-core';
import { findProgram } from '../cluster/command.ts';
import { requirePrograms } from '../cluster/debian.ts';

/** Without these, Chromium calls its maker's servers at every start. */
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
];

/** The path of the browser: KPLAN_TEST_BROWSER, or the machine's Chromium, which is installed if it is missing. */
export async function ensureChromium() {
  if (process.env.KPLAN_TEST_BROWSER) return process.env.KPLAN_TEST_BROWSER;
  await requirePrograms({ chromium: 'chromium' });
  return findProgram('chromium')!;
}

/** Starts a headless browser with an empty profile. Close it when you are done. */
export async function launchBrowser(env: Record<string, string> = {}): Promise<Browser> {
  const executablePath = await ensureChromium();
  return chromium.launch({ executablePath, args: OFFLINE, env: { ...process.env, ...env } });
}

/**
 * Opens a page with storage of its own. `problems` collects each uncaught error, each console error, which
 * includes violations of the content security policy, and each request to another host.
 */
export async function openPage(browser: Browser, options: Parameters<Browser['newContext']>[0] = {}) {
  // Without a graphics card, each turning icon costs much of a core.
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    reducedMotion: 'reduce',
    ...options,
  });
  // The machine may stall, and no test depends on a wait running out.
  context.setDefaultTimeout(120_000);
  const problems: string[] = [];
  context.on('weberror', (error) => problems.push(`uncaught: ${error.error().stack}`));
  context.on('console', (message) => {
    if (message.type() === 'error') problems.push(`console: ${message.text()}`);
  });
  context.on('request', (request) => {
    const { hostname } = new URL(request.url());
    if (!['127.0.0.1', 'localhost', '[::1]'].includes(hostname)) problems.push(`request: ${request.url()}`);
  });
  return { page: await context.newPage(), problems, close: () => context.close() };
}
