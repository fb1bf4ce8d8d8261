import { spawnSync } from 'node:child_process';
import { symlink } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { testApp } from '../support/app.ts';
import { cliPath, kplan } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { configMap } from '../support/manifests.ts';
import { writePackage } from '../support/package-folder.ts';
import { startProcess } from '../support/process.ts';

const has = (shell: string) => spawnSync(shell, ['--version']).status === 0;
const candidates = (text: string) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split('\t')[0]);

/** Completion gives nothing if the cluster takes more than a few seconds, so only an answer is judged. */
const whenAnswered = (ask: () => Promise<{ stdout: string }>) =>
  eventually(async () => {
    const found = candidates((await ask()).stdout);
    expect(found).not.toEqual([]);
    return found;
  });

// Each asks the shell for the completions of $LINE, through the script that kplan prints.
const SHELLS = {
  bash: 'eval "$(kplan completion bash)"; COMP_LINE=$LINE COMP_POINT=${#LINE}; _kplan; printf "%s\\n" "${COMPREPLY[@]}"',
  zsh: 'compdef() {}; _describe() { print -l ${whole%%:*} }; eval "$(kplan completion zsh)"; words=(${(z)LINE}); CURRENT=$#words; _kplan',
  fish: 'kplan completion fish | source; complete -C "$LINE"',
};

test.concurrent.each([
  ['pl', ['plan']],
  ['-n x plan st', ['status']],
  ['get ', ['instances', 'operatorversions', 'runs', 'triggers', 'values']],
  ['uninstall --pu', ['--purge']],
  ['version --output=y', ['--output=yaml']],
  ['update -P ', [':files']],
  ['plan status --instance ', []],
])('with no cluster, "%s" completes to %j', async (line, expected) => {
  const { code, stdout, stderr } = await kplan(['__complete', ...line.split(' ')]);
  expect({ code, stderr, found: candidates(stdout) }).toEqual({ code: 0, stderr: '', found: expected });
});

test.concurrent('each installed shell completes the names of Instances and plans', async (context) => {
  const app = await testApp(context, {
    apply: { config: configMap('config', { size: '{{params.SIZE}}' }) },
    parameters: [{ name: 'SIZE', default: 'small' }],
    plans: { deploy: ['config'], backup: ['config'], balance: ['config'] },
  });
  await app.ok('install');
  const bin = await writePackage(context, {});
  await symlink(await cliPath(), join(bin, 'kplan'));
  const env = { PATH: bin + delimiter + process.env.PATH, KUBECONFIG: app.ns.kubeconfig, HOME: bin };
  for (const [shell, script] of Object.entries(SHELLS).filter(([name]) => has(name))) {
    const complete = (words: string) =>
      whenAnswered(
        () =>
          startProcess(shell, ['-c', script], { env: { ...env, LINE: `kplan -n ${app.ns.name} ${words}` } })
            .done,
      );
    expect(await complete('plan status --instance a'), shell).toEqual(['app-instance']);
    expect(await complete('plan trigger --instance=app-instance --name ba'), shell).toEqual([
      'backup',
      'balance',
    ]);
  }
  const words = ['-n', app.ns.name, 'update', '--instance', 'app-instance', '-p', ''];
  expect(await whenAnswered(() => app.ns.kplan(['__complete', ...words]))).toEqual(['SIZE=']);
});
