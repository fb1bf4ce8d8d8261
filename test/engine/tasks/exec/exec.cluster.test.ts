import { expect, test } from 'vitest';
import { sh } from '../../../support/manifests.ts';
import {
  expectExit,
  installServers,
  planOf,
  serversNamespace,
  serversPackage,
  task,
  trigger,
} from '../servers.ts';

const exec = (name: string, spec: object) => task(name, 'Exec', { pod: 'db-0', ...spec });
const AWKWARD = `a b; echo "$HOME" 'c' \\n`;

test.concurrent(
  'Exec waits for its pod, passes arguments and stdin as they are, repeats, and gives outputs',
  async (context) => {
    const ns = await serversNamespace(context);
    const folder = await serversPackage(context, {
      parameters: [
        { name: 'TEXT', default: AWKWARD },
        { name: 'PASSWORD', secret: true },
      ],
      tasks: [
        task('write', 'Apply', { resources: ['set.yaml'], wait: false }),
        exec('echo', {
          container: 'app',
          command: [
            ...sh('printf "TEXT=%s\\nCOUNT=%s\\n" "$0" "$1"'),
            '{{params.TEXT}}',
            '{{params.REPLICAS}}',
          ],
          outputs: true,
        }),
        exec('store', {
          command: sh('cat > /shared/input && echo stored'),
          stdin: 'auth {{params.PASSWORD}}',
        }),
        exec('count', {
          command: sh(
            'echo >> /shared/tries; n=$(wc -l < /shared/tries); echo "{\\"tries\\": $n}"; test $n -gt 1',
          ),
          until: 'exitCode == 0 && stdout.contains("3")',
          failWhen: 'exitCode > 1',
          interval: '100ms',
          outputs: true,
        }),
      ],
      plans: { deploy: planOf(['write', 'echo', 'store', 'count']) },
    });
    const result = await ns.kplan(['install', folder, '-p', 'PASSWORD=s3cr3t-value', '-o', 'json']);
    expect(result.code, result.output).toBe(0);
    const [, echo, , count] = result.json().status.phases[0].steps[0].tasks;
    expect([echo.outputs, count.outputs]).toEqual([{ TEXT: AWKWARD, COUNT: '1' }, { tries: 3 }]);
    expect(await ns.inPod('cat /shared/input')).toBe('auth s3cr3t-value');
  },
);

const FAILURES: [object, RegExp][] = [
  [{ command: sh('echo disk full >&2; exit 4') }, /Pod db-0: the command exited with 4[^]*disk full/],
  [
    { command: sh('echo FATAL'), until: 'false', failWhen: 'stdout.contains("FATAL")' },
    /stdout.contains\("FATAL"\) is true/,
  ],
  [{ command: ['no-such-program'] }, /executable file not found/],
  [{ command: ['true'], container: 'ap' }, /Pod db-0 has no container ap: it has app/],
  [{ command: sh('yes A=1 | head -c 1100000'), outputs: true }, /output is too long/],
];

test.concurrent('Exec fails at once, and says why', async (context) => {
  const ns = await installServers(context, {
    tasks: FAILURES.map(([spec], index) => exec(`case-${index}`, spec)),
    plans: Object.fromEntries(FAILURES.map((_case, index) => [`case-${index}`, planOf([`case-${index}`])])),
  });
  for (const [index, [, message]] of FAILURES.entries()) {
    const output = await expectExit(ns.kplan(trigger(`case-${index}`)), 1);
    expect(output).toMatch(message);
    expect(output).not.toMatch(/timed out|deadline/);
  }
});

test.concurrent(
  'Exec with pods asks all at once, and goes on without those that do not answer',
  async (context) => {
    // Each pod waits for the other, so asking them in turn would get no answer.
    const meet = 'touch /shared/$HOSTNAME; until [ -e /shared/db-0 -a -e /shared/db-1 ]; do sleep 0.1; done';
    const ask = (name: string, pods: unknown, within: string, script: string) =>
      task(name, 'Exec', { pods, within, command: sh(script), outputs: true });
    const ns = await installServers(context, {
      replicas: 2,
      tasks: [
        ask(
          'meet',
          '{{list "db-0" "db-1" "db-2"}}',
          '3m',
          `${meet}; echo NAME=$HOSTNAME; test $HOSTNAME = db-0`,
        ),
        ask('hang', ['db-0'], '1s', 'echo NAME=early; sleep 600'),
        task('first', 'Exec', {
          pods: ['db-0', 'db-1'],
          enough: 1,
          within: '1h',
          command: sh('test $HOSTNAME = db-0 || sleep 3600'),
        }),
        task('count', 'Assert', {
          that: 'size(outputs.meet) == 1 && size(outputs.hang) == 0',
          message: 'no',
        }),
      ],
      plans: { ask: planOf(['meet', 'hang', 'first', 'count']) },
    });
    const result = await ns.kplan([...trigger('ask'), '-o', 'json']);
    expect(result.code, result.output).toBe(0);
    const [met, hung, first] = result.json().status.phases[0].steps[0].tasks;
    expect(met.outputs).toEqual({ 'db-0': { NAME: 'db-0' } });
    expect(met.message).toMatch(
      /^1 of 3 pods answered.*db-1: the command exited with 1.*db-2 does not exist/,
    );
    expect(hung.message).toContain('Pod db-0: no answer within 1s');
    expect(first.message).toBe('1 of 2 pods answered. Pod db-1: enough others answered first');
  },
);
