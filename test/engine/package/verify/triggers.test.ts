import { expect, test } from 'vitest';
import { findingsOf, packageFiles } from '../fixture.ts';

const watch = { apiVersion: 'v1', kind: 'Pod', name: '{{params.POD}}' };
const probe = { pod: '{{params.POD}}', command: ['ctl'] };
const good = { name: 'down', watch, when: 'object == null', plan: 'heal', args: { SIZE: 1 } };
const probing = (more = {}) => ({ watch: undefined, probe: { ...probe, ...more }, when: 'exitCode == 1' });
const steps = [{ name: 'all', tasks: ['app'] }];
const parameters = [
  { name: 'SIZE', type: 'integer', required: true },
  { name: 'KEY', secret: true, required: false },
];

async function check(...changes: object[]) {
  const files = packageFiles({
    parameters: [
      { name: 'POD', default: 'a' },
      { name: 'TOKEN', secret: true, generate: { length: 8 } },
    ],
    operator: {
      plans: { deploy: { steps }, cleanup: { steps }, heal: { parameters, steps } },
      triggers: JSON.parse(JSON.stringify(changes.map((change) => ({ ...good, ...change })))),
    },
  });
  const findings = (await findingsOf(files)).filter(
    (each) => !/unused parameter (SIZE|KEY|TOKEN)/.test(each),
  );
  const lineOf = (finding: string) =>
    files['operator.yaml']!.split('\n')[Number(/operator\.yaml:(\d+)/.exec(finding)?.[1]) - 1];
  return findings.map((finding) => ({ finding, line: lineOf(finding) }));
}

test.each([
  {},
  { enabled: 'params.POD != ""' },
  { for: '0s', cooldown: '{{params.POD}}', args: { SIZE: '{{params.POD}}' } },
  { args: { SIZE: 1, KEY: { valueFrom: { secretKeyRef: { name: 'a', key: 'b' } } } } },
  { ...probing({ every: '1s' }), when: 'int(outputs.PERCENT) > 80 && has(outputs.X) && stdout != ""' },
])('a right trigger has no finding, and counts as a use of what it reads: %j', async (change) => {
  expect(await check(change)).toEqual([]);
});

test.each([
  [{ plan: 'hael' }, 'there is no plan hael (did you mean heal?)', 'plan: hael'],
  [{ plan: 'cleanup', args: undefined }, 'only when the Instance is deleted', 'plan: cleanup'],
  [{ args: { SIZE: 1, SISE: 1 } }, 'plan heal has no parameter SISE', 'SISE'],
  [{ args: undefined }, 'plan heal needs the argument SIZE', 'plan: heal'],
  [{ args: { SIZE: 'big' } }, 'SIZE', 'SIZE: big'],
  [{ args: { SIZE: 1, KEY: 'plain' } }, 'KEY is secret', 'KEY: plain'],
  [{ args: { SIZE: '{{params.TOKEN}}' } }, 'a secret may go only', 'params.TOKEN'],
  [{ args: { SIZE: '{{params.NONE}}' } }, 'NONE', 'params.NONE'],
  [{ for: '{{run.id}}' }, 'run has a value only in a run', 'run.id'],
  [{ when: 'state.primray == ""' }, 'primray', 'state.primray'],
  [{ enabled: 'object != null' }, 'unknown name object', 'enabled:'],
  [{ enabled: 'params.POD' }, 'must give true or false', 'enabled:'],
  [{ for: '5' }, 'for must be a duration', 'for:'],
  [{ when: 'object ==' }, '', 'object =='],
  [{ when: 'objcet == null' }, 'unknown name objcet', 'objcet'],
  [{ when: 'args.SIZE == 1' }, 'args has a value only in a run', 'args.SIZE'],
  [{ when: 'size(outputs) > 0' }, 'only in the `when` of a probe', 'size(outputs)'],
  [{ when: 'params.POD' }, 'must give true or false', 'when: params.POD'],
  [{ watch: { ...watch, name: undefined, selector: '{{params.POD}}' } }, 'unknown name object', 'object =='],
  [{ watch: { ...watch, selector: 'a=b' } }, 'name or selector, not both', 'selector'],
  [{ probe }, 'watch or probe, not both', 'probe:'],
  [{ ...probing(), when: 'object == null' }, 'unknown name object', 'object =='],
  [probing({ every: '100ms' }), 'every must be at least 1s', 'every'],
  [probing({ timeout: '2m' }), 'timeout must be at most 1m', 'timeout'],
  [probing({ command: ['ctl', '{{params.TOKEN}}'] }), 'a secret may go only', 'params.TOKEN'],
])('%j is refused: %s', async (change, message, line) => {
  const errors = (await check(change)).filter(({ finding }) => finding.startsWith('error'));
  expect(errors).toEqual([
    { finding: expect.stringContaining(message), line: expect.stringContaining(line) },
  ]);
});

test('a trigger needs a name of its own, and something to look at', async () => {
  expect((await check({}, { watch: undefined, when: 'true' })).map(({ finding }) => finding)).toEqual([
    expect.stringContaining('a trigger needs watch or probe'),
    expect.stringContaining('duplicate trigger down'),
  ]);
});
