// Runs and actions in a real browser. There is no controller, so `kplan ui` executes the runs.
import { expect, test } from 'vitest';
import { stepsOf, testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, job, secret } from '../../support/manifests.ts';
import { requireRealPods } from '../../support/real-pods.ts';
import { startUi } from '../../support/ui.ts';
import { hasFocus, reads, REFUSED, useBrowser } from './visit.ts';

const visit = useBrowser();

const MARKUP = '<img src=x onerror=alert(1)><b id=bold>bold</b><script>alert(2)</script>';
const HOME = (namespace: string) => `/instances/${namespace}/app-instance`;

/** It prints, and then ends with the code that the test gives it. */
const heldJob = (name: string) =>
  job(
    name,
    `echo '${name} ${MARKUP}'; until [ -s /tmp/code ]; do sleep 0.2; done
     echo "${name} ends"; echo ROWS=7 > /dev/termination-log; exit $(cat /tmp/code)`,
  );

test.concurrent(
  'a run is followed through a failure, a resume and an approval to its proof',
  async (context) => {
    await requireRealPods(context);
    const app = await testApp(context, {
      apply: { config: configMap('config'), left: heldJob('left'), right: heldJob('right') },
      tasks: {
        note: ['Remember', { note: 'x' }],
        ask: ['Approve', { message: 'Release {{args.NOTE}}?' }],
      },
      plans: {
        deploy: ['config'],
        release: {
          parameters: [{ name: 'NOTE', description: 'What it is about.' }],
          message: 'Released {{args.NOTE}}',
          phases: [
            {
              name: 'prepare',
              steps: [{ name: 'base', plan: 'deploy', undo: [{ name: 'revert', tasks: ['note'] }] }],
            },
            { name: 'work', strategy: 'parallel', steps: stepsOf(['left', 'right']) },
            { name: 'finish', steps: stepsOf(['ask']) },
          ],
          finally: [{ name: 'tidy', tasks: ['note'] }],
        },
      },
    });
    await app.ok('install');
    const ui = await startUi(context);
    const { page, dialog, inDialog, heading, region, action, tab, go, confirmRisk, fitsPhone } = await visit(
      context,
      ui.url,
      [REFUSED],
    );
    const picture = region('Plan');
    const logOf = (name: string) => page.getByRole('log', { name: `Log of Job ${name}-` });
    const end = async (name: string, code: number) => {
      await reads(logOf(name), MARKUP);
      const { name: jobName } = (await app.runs('release'))
        .at(-1)
        .status.jobs.find(({ task }) => task === name);
      await app.ns.kubectl(['exec', `job/${jobName}`, '--', 'sh', '-c', `echo ${code} > /tmp/code`]);
    };

    await page.getByRole('heading', { name: 'Instances', exact: true }).waitFor();
    await go(HOME(app.ns.name));
    await action('Run a plan').click();
    await dialog.getByLabel('Plan', { exact: true }).selectOption('release');
    await inDialog('Review').click();
    await reads(dialog.getByRole('alert'), /NOTE/);
    await dialog.getByRole('textbox', { name: 'NOTE' }).fill(MARKUP);
    await inDialog('Review').click();
    await reads(dialog, `kplan plan trigger --name release`);
    await reads(dialog, /no controller/i);
    expect(await app.runs('release')).toEqual([]);
    await confirmRisk('Run the plan');

    // The parallel steps are side by side, and the called plan is a frame above them.
    await reads(region('Summary'), /Waiting at work\/\w+ for \w+, since/);
    await reads(region('Summary'), 'kplan ui executes the run');
    const branches = picture.getByRole('list', { name: 'In parallel' }).getByRole('link');
    await reads(branches.nth(1), /right/);
    const [left, right] = [await branches.nth(0).boundingBox(), await branches.nth(1).boundingBox()];
    expect(right.y).toBe(left.y);
    expect(right.x).toBeGreaterThan(left.x + left.width);
    await reads(picture.getByRole('group', { name: 'base' }), /plan deploy[^]*config/);

    // Both logs show while both Jobs run, and as text.
    await tab('Logs');
    await reads(logOf('left'), `left ${MARKUP}`);
    await reads(logOf('right'), `right ${MARKUP}`);
    expect(await page.locator('main :is(img, script, #bold)').count()).toBe(0);
    await fitsPhone();
    await end('left', 3);
    await reads(logOf('left'), 'left ends');
    await reads(heading, 'Failed');
    await reads(region('Summary'), /Failed at work\/left[^]*exited with 3/);
    await page.goBack();
    await reads(region('Details'), /exit code 3[^]*left ends/);
    await picture
      .getByRole('group', { name: 'undo' })
      .getByRole('link', { name: 'Complete revert' })
      .waitFor();
    await picture.getByRole('link', { name: 'Cancelled right' }).waitFor();
    await picture
      .getByRole('group', { name: 'finally' })
      .getByRole('link', { name: 'Complete tidy' })
      .click();
    await page.reload();
    await reads(region('Details'), /^tidy/);
    expect(await region('Proof').count()).toBe(0);
    await fitsPhone();

    const failed = page.url();
    await action('Resume').click();
    await confirmRisk('Resume');
    await reads(heading, 'In progress');
    await tab('Logs');
    await end('left', 0);
    await end('right', 0);
    await reads(region('Summary'), `Release ${MARKUP}?`);
    await action('Approve').click();
    await reads(dialog, 'kplan plan approve --run');
    await confirmRisk('Approve');
    await reads(heading, 'Complete');
    await reads(region('Summary'), `Released ${MARKUP}`);
    await reads(region('Proof'), /2 Jobs succeeded[^]*1 object found healthy[^]*ConfigMap config/);
    await reads(region('Outputs'), /left\.ROWS\s+7/);
    expect(await page.locator('main :is(img, script, #bold)').count()).toBe(0);
    await tab('Timeline');
    await reads(region('Timeline'), /prepare[^]*work[^]*Job left-[^]*Job right-[^]*finally/);
    await fitsPhone();

    await page.goto(failed);
    await reads(heading, 'Failed');
    expect(await action('Resume').count()).toBe(0);
    await app.ns.remove('PlanRun', (await app.runs('release'))[0].metadata.name);
    await page.getByRole('heading', { name: 'This run does not exist' }).waitFor();
  },
);

test.concurrent(
  'parameters are changed and rolled back, and a run is cancelled from the keyboard',
  async (context) => {
    const app = await testApp(context, {
      apply: {
        config: [configMap('config', { size: '{{params.SIZE}}' }), secret('keys', { key: '{{params.KEY}}' })],
        extra: configMap('extra'),
      },
      gates: ['gate'],
      parameters: [
        { name: 'SIZE', type: 'integer', default: 1, maximum: 5 },
        { name: 'EXTRA', type: 'boolean', default: true },
        { name: 'KEY', secret: true },
        { name: 'ZONE', default: 'a', immutable: true },
      ],
      plans: {
        deploy: ['config', { name: 'extra', tasks: ['extra'], when: 'params.EXTRA' }],
        hold: ['gate'],
      },
    });
    await app.ok('install -p SIZE=2 -p KEY=first-secret');
    const ui = await startUi(context);
    const { page, main, dialog, inDialog, heading, region, action, go, confirmRisk, fitsPhone } = await visit(
      context,
      ui.url,
      [REFUSED],
    );
    const { keyboard } = page;
    const home = HOME(app.ns.name);
    const field = (name: string) => dialog.getByRole('textbox', { name });
    const size = async () => (await app.ns.get('ConfigMap', 'config')).data.size;
    const tabTo = (element) =>
      eventually(async () => {
        for (let presses = 0; presses < 40; presses++) {
          if (await element.evaluate((each) => each.matches(':focus-visible'))) return;
          await keyboard.press('Tab');
        }
        throw new Error('the Tab key does not reach it');
      });

    await page.getByRole('heading', { name: 'Instances', exact: true }).waitFor();
    const frames: string[] = [];
    page.on('websocket', (socket) =>
      socket.on('framereceived', ({ payload }) => frames.push(String(payload))),
    );
    await go(`${home}/parameters`);
    await reads(main.getByRole('row', { name: 'KEY' }), 'secret');
    await reads(main.getByRole('row', { name: 'SIZE' }), /2\s+Given/);

    // A refused value is marked at its field, and the form keeps what was typed.
    await action('Change parameters').click();
    expect(await field('ZONE').isDisabled()).toBe(true);
    await field('KEY').fill('second\nsecret');
    await field('SIZE').fill('9');
    await field('SIZE').press('Enter');
    await reads(dialog.getByRole('alert'), /SIZE/);
    await hasFocus(field('SIZE'));
    expect(await field('SIZE').getAttribute('aria-invalid')).toBe('true');
    await fitsPhone();
    await field('SIZE').fill('3');
    await inDialog('Review').click();
    await reads(dialog.getByRole('region', { name: 'Objects' }), /- +size: "2"\n+\+ +size: "3"/);
    await reads(dialog, /kplan update .*SIZE=3/);
    expect(await dialog.getByLabel('I understand the risk').count()).toBe(0);
    await inDialog('Back').click();
    await dialog.getByRole('combobox', { name: 'EXTRA' }).selectOption('false');
    await inDialog('Review').click();
    await reads(dialog, 'It deletes ConfigMap extra');
    expect(await dialog.innerText()).not.toContain('second');
    await fitsPhone();
    expect(await size()).toBe('2');
    await confirmRisk('Apply the change');
    await reads(heading, /deploy\s+Complete/);
    await reads(region('Changes'), /SIZE 2 → 3/);
    expect(await size()).toBe('3');
    expect(atob((await app.ns.get('Secret', 'keys')).data.key)).toBe('second\nsecret');

    // Back leads to the page before the dialog, and not to the dialog.
    await page.goBack();
    await reads(main.getByRole('row', { name: 'SIZE' }), /3\s+Given/);
    expect(await dialog.count()).toBe(0);
    await action('Roll back').click();
    await reads(dialog, /SIZE 3 → 2[^]*kplan rollback/);
    await confirmRisk('Roll back');
    await reads(heading, /deploy\s+Complete/);
    expect(await size()).toBe('2');
    await go(`${home}/history`);
    await reads(main.getByRole('table'), /KEY changed \(secret\)[^]*SIZE 3 → 2[^]*SIZE 2 → 3/);
    expect(frames.join()).toContain('KEY');
    expect(frames.join()).not.toMatch(/first-secret|second\\nsecret/);

    // Escape closes a dialog, and the focus returns to its button.
    await go(`${home}/plans`);
    const runHold = main.getByRole('button', { name: 'Run hold' });
    await tabTo(runHold);
    await keyboard.press('Enter');
    await hasFocus(dialog.getByLabel('Plan', { exact: true }));
    await keyboard.press('Escape');
    await dialog.waitFor({ state: 'detached' });
    await hasFocus(runHold);
    await keyboard.press('Enter');
    for (const name of ['Review', 'Run the plan']) {
      await tabTo(inDialog(name));
      await keyboard.press('Enter');
    }
    await reads(region('Summary'), /Waiting at main\/gate[^]*open-gate/);

    // Read-only shows the same run, with no action, even if the address asks for one.
    const viewer = await visit(context, (await startUi(context, { readOnly: true })).url);
    await reads(viewer.page.getByRole('banner'), 'Read-only');
    for (const [path, text] of [
      [`${new URL(page.url()).pathname}?action=cancel`, 'open-gate'],
      [`${home}/plans?action=update`, 'hold'],
    ]) {
      await viewer.go(path);
      await reads(viewer.page.getByRole('banner'), 'Read-only');
      await reads(viewer.main, text);
      expect(await viewer.page.locator('dialog, .button').count()).toBe(0);
    }

    await tabTo(action('Cancel the run'));
    await keyboard.press('Enter');
    await reads(dialog, 'kplan plan cancel');
    await tabTo(dialog.getByLabel('Force'));
    await keyboard.press('Space');
    await reads(dialog, '--force');
    await tabTo(dialog.getByLabel('I understand the risk'));
    await keyboard.press('Space');
    await tabTo(inDialog('Cancel the run'));
    await keyboard.press('Enter');
    await reads(heading, 'Cancelled');
    expect((await app.runs('hold')).map(({ spec }) => spec.cancel)).toEqual(['force']);
  },
);
