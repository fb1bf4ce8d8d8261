// Writes the V8 code cache. It runs the bundle in the given folder through a few commands, and stores the code
// that V8 has compiled by then. It needs a plain Node process, because V8 refuses a cache that was made under
// other flags.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import v8 from 'node:v8';
import { CACHE_FILE, compileProgram, startProgram } from '../cli/compiled-program.ts';
import { CHART, PACKAGE } from './cache-samples.ts';
import { startEchoServer } from './echo-server.ts';

function writeFolder(folder: string, files: Record<string, string>): string {
  mkdirSync(join(folder, 'templates'), { recursive: true });
  for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text, { mode: 0o755 });
  return folder;
}

async function writeCache(folder: string, scratch: string): Promise<void> {
  const pkg = writeFolder(join(scratch, 'package'), PACKAGE);
  const chart = writeFolder(join(scratch, 'chart'), CHART);
  process.env.KPLAN_HELM = join(chart, 'helm');
  const kubeconfig = join(scratch, 'kubeconfig');
  const context = { name: 'echo', context: { cluster: 'echo' } };
  const cluster = { name: 'echo', cluster: { server: await startEchoServer() } };
  writeFileSync(kubeconfig, JSON.stringify({ clusters: [cluster], contexts: [context] }));
  const flags = ['--kubeconfig', kubeconfig, '--context', 'echo', '--timeout', '2m'];
  const commands = [
    ['package', 'render', pkg, '-p', 'REPLICAS=2'],
    ['install', pkg, ...flags],
  ];
  // Windows cannot run the script that stands in for Helm.
  if (process.platform !== 'win32')
    commands.push(['install', chart, '--namespace', 'chart', '--set', 'replicas=2', ...flags]);
  const script = compileProgram(folder);
  // The cache is loaded before the program sets its flags, so it must be made without them.
  v8.setFlagsFromString = () => {};
  for (const command of commands) {
    await new Promise((resolve) => {
      process.argv = [process.execPath, 'kplan', ...command];
      process.exit = resolve as typeof process.exit;
      startProgram(script, folder, require);
    });
    if (process.exitCode) throw new Error(`kplan ${command[0]} exited with ${process.exitCode}`);
  }
  writeFileSync(join(folder, CACHE_FILE), script.createCachedData());
}

const scratch = mkdtempSync(join(tmpdir(), 'kplan-sample-'));
void writeCache(process.argv[2] ?? '.', scratch).finally(() => rmSync(scratch, { recursive: true }));
