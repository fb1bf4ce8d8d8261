import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Root's PATH lacks these under `su` and in many CI jobs. */
export const systemPath = [process.env.PATH, '/usr/sbin', '/sbin'].join(delimiter);

export function findProgram(name: string) {
  return systemPath
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

export function say(message: string) {
  process.stderr.write(`cluster: ${message}\n`);
}

/** Runs a program to its end and returns its standard output. A failure quotes its last lines. */
export function run(argv: string[], options: { cwd?: string; env?: Record<string, string> } = {}) {
  const env = { ...process.env, PATH: systemPath, ...options.env };
  const child = spawn(argv[0]!, argv.slice(1), { cwd: options.cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => (stdout += chunk));
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => (stderr += chunk));
  return new Promise<string>((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      if (code === 0) resolve(stdout);
      else
        reject(new Error(`${argv.join(' ')} ended with ${code ?? signal}:\n${lastLines(stdout + stderr)}`));
    });
  });
}

export function lastLines(text: string) {
  return text.trimEnd().split('\n').slice(-20).join('\n');
}
