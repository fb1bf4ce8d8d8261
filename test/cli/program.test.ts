import { once } from 'node:events';
import { spawn } from 'node:child_process';
import { cp, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { expect, test } from 'vitest';
import { commands } from '../../cli/command-table.ts';
import { CACHE_FILE } from '../../cli/compiled-program.ts';
import { findCommand } from '../../cli/find-command.ts';
import manifest from '../../package.json' with { type: 'json' };
import { appFiles } from '../support/app.ts';
import { cliPath, kplan, startCli } from '../support/cli.ts';
import { configMap } from '../support/manifests.ts';
import { writePackage } from '../support/package-folder.ts';
import { startProcess } from '../support/process.ts';

test.each([
  ['install x -n a', 'install', 'x -n a'],
  ['-n plan --context get plan -o json status', 'plan status', '-n plan --context get -o json'],
  ['--namespace=a -p A=1 install x', 'install', '--namespace=a -p A=1 x'],
  ['-n=a get runs -o=json', 'get', '-n a runs -o json'],
  ['help plan trigger', 'plan trigger', '--help'],
  ['install help', 'install', 'help'],
])('in "%s" the command is "%s"', (line, words, rest) => {
  expect(findCommand(line.split(' '))).toEqual({ words: words.split(' '), rest: rest.split(' ') });
});

test.each(Object.keys(commands))('the help of %s has examples that it accepts', async (name) => {
  const defined = async () => {
    const command = new Command().exitOverride();
    (await commands[name]!.load()).define(command);
    return command;
  };
  let help = '';
  (await defined()).configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const examples = help.match(new RegExp(`(?<=kplan ${name})(?: [^#>)|\\n]*)?(?=[#>)|\\n])`, 'g')) ?? [];
  expect(help).toContain('Examples:');
  expect(examples).not.toEqual([]);
  for (const example of examples) {
    const command = (await defined()).action(() => {});
    if (!command.options.some(({ short }) => short === '-n')) command.option('-n, --namespace <name>');
    if (!command.options.some(({ long }) => long === '--context'))
      command.option('--context <name>').option('--kubeconfig <file>');
    await command.parseAsync(example.match(/'[^']*'|"[^"]*"|\S+/g) ?? [], { from: 'user' });
  }
});

test.concurrent.each([
  ['instal x', /unknown command 'instal'\n\(Did you mean install\?\)/],
  ['plan stats', /Did you mean status\?/],
  ['plan', /Usage: kplan plan/],
  ['uninstall', /required option '--instance <name>'/],
  ['plan status --instance a -o xml', /Allowed choices are json, yaml/],
  ['plan resume --instance a --timeout 5', /duration such as 90s/],
  ['plan cancel --instance a --run=', /must not be empty/],
  ['get pods', /Choose from instances, operatorversions, runs/],
  ['constructor', /unknown command/],
  ['\x1b[2J', /unknown command '\\u001b\[2J'/],
])('bad usage exits 2: %j', async (line, message) => {
  expect(await kplan(line.split(' '))).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test.concurrent('help and the version go to standard output', async () => {
  const [help, version] = await Promise.all([kplan(['--help']), kplan(['-o', 'json', 'version'])]);
  expect(help).toMatchObject({
    code: 0,
    stderr: '',
    stdout: expect.stringMatching(/\n {2}install +Install/),
  });
  expect(version.json()).toEqual({ version: manifest.version });
});

const large = appFiles({
  apply: {
    big: Array.from({ length: 8 }, (_, index) => configMap(`c${index}`, { text: "{{file 'big.txt'}}" })),
  },
  plans: { deploy: ['big'] },
  files: { 'files/big.txt': 'x'.repeat(200_000) },
});

test.concurrent('large output reaches a pipe whole', async (context) => {
  const result = await kplan(['package', 'render', await writePackage(context, large), '-o', 'json']);
  expect(result.json().items.map(({ data }) => data.text.length)).toEqual(Array(8).fill(200_000));
});

test.concurrent('a reader that stops early causes no error', async (context) => {
  const child = spawn(process.execPath, [
    await cliPath(),
    'package',
    'render',
    await writePackage(context, large),
  ]);
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  child.stdout.once('data', () => child.stdout.destroy());
  const [code] = await once(child, 'close');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
});

test.concurrent(
  'V8 accepts the code cache, and the CLI also starts with an unfit one or none',
  async (context) => {
    const [from, folder] = [dirname(await cliPath()), await writePackage(context, {})];
    for (const name of await readdir(from))
      if (name !== 'operators') await cp(join(from, name), join(folder, name), { recursive: true });
    const probe = `import('./cli/compiled-program.ts').then((m) => console.log(m.compileProgram(process.argv[1]).cachedDataRejected))`;
    expect((await startProcess(process.execPath, ['--import', 'tsx', '-e', probe, folder]).done).output).toBe(
      'false\n',
    );
    const version = async () => (await startCli(join(folder, 'kplan.cjs'), ['version']).done).output;
    await writeFile(join(folder, CACHE_FILE), 'not a cache');
    expect(await version()).toBe(`kplan ${manifest.version}\n`);
    await rm(join(folder, CACHE_FILE));
    expect(await version()).toBe(`kplan ${manifest.version}\n`);
  },
);
