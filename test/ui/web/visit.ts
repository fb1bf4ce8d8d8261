// What the browser tests share: a page that fails its test on any console error, and words for what a user does.
import type { Browser, Locator } from 'playwright-core';
import { afterAll, beforeAll, expect, type TestContext } from 'vitest';
import { launchBrowser, openPage } from '../../support/browser.ts';
import { eventually } from '../../support/eventually.ts';

/** Chromium logs each answer that is not a success, also one that a test has asked for. */
export const REFUSED = /Failed to load resource: the server responded with a status of 4\d\d/;

/** Waits until the visible text of an element matches. */
export function reads(element: Locator, wanted: string | RegExp) {
  return eventually(async () => expect(await element.innerText()).toMatch(wanted));
}

export function hasFocus(element: Locator) {
  return eventually(async () => expect(await element.evaluate((each) => each.matches(':focus'))).toBe(true));
}

async function visit(browser: Browser, context: TestContext, url: string, expected: RegExp[]) {
  const { page, problems, close } = await openPage(browser);
  context.onTestFinished(async () => {
    const unexpected = problems.filter((problem) => !expected.some((pattern) => pattern.test(problem)));
    await close();
    expect(unexpected).toEqual([]);
  }, 120_000);
  await page.goto(url);
  const main = page.getByRole('main');
  const dialog = page.getByRole('dialog');
  const inDialog = (name: string) => dialog.getByRole('button', { name, exact: true });
  return {
    page,
    main,
    dialog,
    inDialog,
    heading: main.locator('.heading-title'),
    connection: page.getByRole('status', { name: 'Connection' }),
    region: (name: string) => main.getByRole('region', { name, exact: true }),
    /** The button of an action, beside the page's title. */
    action: (name: string) => main.locator('.heading').getByRole('button', { name, exact: true }),
    go: (path: string) => page.goto(new URL(path, url).href),
    tab: (name: string) =>
      page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name }).click(),
    /** Confirms an action that can destroy something, which takes a tick first. */
    confirmRisk: async (name: string) => {
      expect(await inDialog(name).isDisabled()).toBe(true);
      await dialog.getByLabel('I understand the risk').check();
      await inDialog(name).click();
      await dialog.waitFor({ state: 'detached' });
    },
    /** Checks that a phone shows the page without scrolling sideways. */
    fitsPhone: async () => {
      await page.setViewportSize({ width: 360, height: 740 });
      const overflow =
        'Math.max(...[...document.querySelectorAll("html, .dialog-body")].map((each) => each.scrollWidth - each.clientWidth))';
      await eventually(async () => expect(await page.evaluate(overflow)).toBeLessThanOrEqual(0));
      await page.setViewportSize({ width: 1280, height: 800 });
    },
  };
}

/** Starts one browser for the file. The result opens a page, on which only the `expected` errors may be logged. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  }, 600_000);
  afterAll(() => browser?.close());
  return (context: TestContext, url: string, expected: RegExp[] = []) =>
    visit(browser, context, url, expected);
}
