import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { testApp } from '../support/app.ts';
import { cliPath, ensureInitialized } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { configMap } from '../support/manifests.ts';

// Only util-linux's `script` gives a command a terminal in this way.
const noTerminal = !spawnSync('script', ['--version']).stdout?.includes('util-linux');

async function terminal(context, { ns }, args: string[], env = {}) {
  await ensureInitialized();
  const line = [process.execPath, await cliPath(), '-n', ns.name, ...args]
    .map((word) => `'${word}'`)
    .join(' ');
  const child = spawn('script', ['-qec', `stty cols 80 rows 24; ${line}`, '/dev/null'], {
    env: { PATH: process.env.PATH, TERM: 'xterm', KUBECONFIG: ns.kubeconfig, ...env },
  });
  context.onTestFinished(() => void child.kill());
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (chunk) => (screen += chunk));
  return {
    shows: (pattern: RegExp) => eventually(() => expect(screen).toMatch(pattern)),
    type: (text: string) => child.stdin.write(text),
    done: once(child, 'close').then(([code]) => ({ code, screen })),
  };
}

test.concurrent.skipIf(noTerminal)(
  'a terminal gets a live tree, in colour unless NO_COLOR is set',
  async (context) => {
    const app = await testApp(context, { gates: ['gate'], plans: { deploy: ['gate'] } });
    const install = await terminal(context, app, ['install', app.folder]);
    await install.shows(/▸.* gate[^]*open-gate/);
    await app.open('gate');
    const coloured = await install.done;
    expect(coloured.code).toBe(0);
    expect(coloured.screen).toContain('\x1b[32mCOMPLETE');
    const status = await terminal(context, app, app.argsOf('plan status', []), { NO_COLOR: '1' });
    const { screen } = await status.done;
    expect(screen).toContain('✓ gate');
    expect(screen).not.toContain('\x1b');
  },
);

test.concurrent.skipIf(noTerminal)(
  '--purge names what it would delete, and goes on only after a yes',
  async (context) => {
    const kept = configMap('kept', {}, { annotations: { 'kplan.dev/keep': 'true' } });
    const app = await testApp(context, { apply: { kept }, plans: { deploy: ['kept'] } });
    await app.ok('install');
    const answer = async (text: string) => {
      const purge = await terminal(context, app, app.argsOf('uninstall --purge', []));
      await purge.shows(/ConfigMap kept[^]*\[y\/N\]/);
      purge.type(text);
      return (await purge.done).code;
    };
    expect(await answer('\n')).toBe(2);
    expect((await app.instance()).metadata.deletionTimestamp).toBeUndefined();
    expect(await answer('y\n')).toBe(0);
    expect(await app.names('ConfigMap')).toEqual([]);
  },
);
