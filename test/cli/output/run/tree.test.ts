import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ChangeLog } from '../../../../cli/output/run/change-log.ts';
import { paint } from '../../../../cli/output/line.ts';
import { timeline } from '../../../../cli/output/run/timeline.ts';
import { runTree, statusTree } from '../../../../cli/output/run/tree.ts';
import { completeRun, during, failedRun, job, runOfSteps, START, step, waitingRun } from './runs.ts';

const now = START + 30_000;
const draw = (run, frame = {}) => runTree(run, { now, verbose: true, ...frame }).map((line) => paint(line));

test('a failed run shows the exit code and the last lines, once', () => {
  expect(draw(failedRun)).toEqual([
    'db  check  FAILED  7.2s',
    '└─ main',
    '   ├─ ✗ probe  7.1s',
    '   │    Job db-probe-4f2a1: container check exited with 1 (7s)',
    '   │    │ db-2 is down',
    '   └─ · report',
    'main/probe: Job db-probe-4f2a1: container check exited with 1: db-2 is down',
  ]);
});

test('plan status leads with the cause, and leaves out what has not run', () => {
  expect(statusTree(failedRun, { now }).map((line) => paint(line))).toEqual([
    'db  check  FAILED  7.2s',
    'main/probe: Job db-probe-4f2a1: container check exited with 1: db-2 is down',
    '│ db-2 is down',
    '',
    '└─ main',
    '   └─ ✗ probe  7.1s',
  ]);
});

test('a complete run shows its Jobs, outputs, final check, finally, warnings and message', () => {
  expect(draw(completeRun)).toEqual([
    'db  check  COMPLETE  10s',
    '├─ main',
    '│  ├─ ✓ probe  7s',
    '│  │    Job db-probe-4f2a1 succeeded (exit code 0, 7s)',
    '│  │    │ 2',
    '│  │    │ 3',
    '│  │    │ 4',
    '│  │    URI=db:2181',
    '│  │    PORTS=[1,2]',
    '│  └─ - extra  SKIPPED',
    '├─ ✓ final check  1s',
    '└─ finally',
    '   └─ ✓ tidy  2s',
    'warning: PodDisruptionBudget db selects no pods',
    'Serving at db:2181',
  ]);
});

test('a waiting step shows its item, its attempt, the last failure and since when it waits', () => {
  const fields = { attempt: 2, lastFailure: 'timed out', loop: { items: ['4', '3', '2'], position: 1 } };
  expect(draw(waitingRun('Pod db-3 is terminating', fields))).toEqual([
    'db  check  IN_PROGRESS  30s',
    '└─ main',
    '   └─ ▸ app  30s  item 2 of 3: 3  attempt 2',
    '        attempt 1 failed: timed out',
    '        Pod db-3 is terminating (for 28s)',
  ]);
});

test('a run that awaits approval says how to give it, until it is given', () => {
  const run = runOfSteps('AWAITING_APPROVAL', [
    step('ask', 'AWAITING_APPROVAL', during(0), { message: 'Sure?', approval: 'a1' }),
  ]);
  expect(draw(run).at(-1)).toBe('To continue: kplan plan approve --instance db -n shop');
  expect(draw({ ...run, spec: { ...run.spec, approved: ['a1'] } }).at(-1)).not.toContain('approve');
});

test('a run without a status is pending', () => {
  expect(draw({ ...failedRun, status: undefined })).toEqual(['db  check  PENDING']);
});

test('a narrow terminal wraps reasons inside the tree and loses no word', () => {
  const reason = 'StatefulSet db: 0 of 3 pods are ready; Pod db-0 cannot pull its image: not found';
  const lines = draw(waitingRun(reason), { width: 40 });
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(40);
  expect(
    lines
      .slice(3)
      .map((line) => line.slice(8))
      .join(' '),
  ).toBe(`${reason} (for 28s)`);
});

test.each([4, 6, 12])('a terminal of %i rows shows the step at work and its reason', (height) => {
  const steps = Array.from({ length: 40 }, (_, index) =>
    step(`s${index}`, index < 20 ? 'COMPLETE' : 'PENDING'),
  );
  steps[20] = step('busy', 'IN_PROGRESS', during(0), { message: 'the reason' });
  const lines = draw(runOfSteps('IN_PROGRESS', steps), { width: 40, height });
  expect(lines).toHaveLength(height);
  expect(lines[0]).toContain('IN_PROGRESS');
  expect(lines.join('\n')).toMatch(/▸ busy.*\n.*the reason/);
});

test('the timeline puts each part where it ran', () => {
  expect(timeline(completeRun, { now, width: 56 }).map((line) => paint(line))).toMatchInlineSnapshot(`
    [
      "db  check  COMPLETE  10s",
      "✓ main                   │                    │",
      "  ✓ probe                │██████████████      │ 7s",
      "    ✓ Job db-probe-4f2a1 │██████████████      │ 7s",
      "  - extra                │                    │",
      "✓ final check            │              ██    │ 1s",
      "✓ finally                │                ████│ 2s",
      "  ✓ tidy                 │                ████│ 2s",
      "                         0s                 10s",
    ]
  `);
});

test('no text from the cluster reaches the terminal as a control sequence', () => {
  const pieces = [
    '\x1b[2J',
    '\x1b]0;title\x07',
    '\x9b31m',
    '\r',
    '\n',
    '\b',
    '\0',
    '\u202e',
    '\x1b[31m',
    'a',
    ' ',
  ];
  const awkward = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(awkward, (text) => {
      const task = { message: text, log: [text], outputs: { [text]: text } };
      const run = runOfSteps(
        'FAILED',
        [step(text, 'FAILED', { loop: { items: [text], position: 0 } }, task)],
        {
          message: text,
          warnings: [text],
          jobs: [job({ step: `main/${text}`, result: 'Failed', reason: text, log: [text] })],
        },
      );
      const lines = [
        ...runTree(run, { now, width: 30 }),
        ...statusTree(run, { now, width: 30 }),
        ...timeline(run, { now, width: 60 }),
        ...new ChangeLog().next(run, now),
      ];
      expect(lines.map((line) => paint(line)).join('')).not.toMatch(/[\p{Cc}\u202e]/u);
    }),
    { seed: 1 },
  );
});
