// Finds the `helm` program, and checks that it is new enough.
import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { InputError } from '../util/errors.ts';

/** A `helm` that kplan can use. */
export interface HelmProgram {
  path: string;
  major: number;
}

const ADVICE =
  'Install Helm 3.13 or newer (https://helm.sh/docs/intro/install/), or set KPLAN_HELM to its path';
const VERSION_TIMEOUT = 60_000;

const checked = new Map<string, Promise<HelmProgram>>();

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Returns the path that KPLAN_HELM names, or else that of `helm` on PATH. It starts no process. */
export function findHelm(env: NodeJS.ProcessEnv = process.env): string {
  const name = env.KPLAN_HELM || 'helm';
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const places = /[/\\]/.test(name) ? [name] : folders.map((folder) => join(folder, name));
  const endings = process.platform === 'win32' ? ['', '.exe'] : [''];
  const found = places.flatMap((place) => endings.map((ending) => place + ending)).find(isProgram);
  if (found) return resolve(found);
  const problem = env.KPLAN_HELM ? `KPLAN_HELM is ${name}, which is not a program` : 'helm is not on PATH';
  throw new InputError(`a chart is rendered by the helm program, but ${problem}. ${ADVICE}`);
}

function versionOf(path: string): Promise<string> {
  return new Promise((done, fail) => {
    const child = execFile(
      path,
      ['version', '--short'],
      { env: baseEnvironment() },
      (error, stdout, stderr) => {
        clearTimeout(deadline);
        if (!error) return done(stdout.trim());
        const words = stderr.trim().split('\n', 1)[0] || error.message.trim();
        const advice =
          "It runs with no HOME, so if it is a version manager's script, set KPLAN_HELM to Helm itself";
        const problem = error.killed ? `no answer in ${VERSION_TIMEOUT / 1000} s` : `${words}. ${advice}`;
        fail(new InputError(`${path} does not tell its version: ${problem}`));
      },
    );
    // execFile's own timeout would drop the answer of a Helm that ended while this process was stalled.
    const deadline = setTimeout(() => child.kill('SIGKILL'), VERSION_TIMEOUT);
  });
}

function numbersOf(version: string): [major: number, minor: number] {
  const [, major = 0, minor = 0] = /\bv?(\d+)\.(\d+)/.exec(version)?.map(Number) ?? [];
  return [major, minor];
}

export function isSupported(version: string): boolean {
  const [major, minor] = numbersOf(version);
  return major > 3 || (major === 3 && minor >= 13);
}

async function check(path: string): Promise<HelmProgram> {
  const version = await versionOf(path);
  const [major, minor] = numbersOf(version);
  if (isSupported(version)) return { path, major };
  const problem = major === 0 ? 'is not Helm' : `is Helm ${major}.${minor}, which is too old`;
  throw new InputError(`${path} ${problem}. ${ADVICE}`);
}

/** Finds Helm and checks its version, once for each process. */
export async function checkedHelm(env: NodeJS.ProcessEnv = process.env): Promise<HelmProgram> {
  const path = findHelm(env);
  const program = checked.get(path) ?? check(path);
  checked.set(path, program);
  program.catch(() => checked.delete(path));
  return program;
}

/** What any run of Helm gets of our environment: PATH, which a wrapper script needs, and no plugins. */
export function baseEnvironment(): NodeJS.ProcessEnv {
  const { PATH, SystemRoot } = process.env;
  return { PATH, SystemRoot, HELM_NO_PLUGINS: '1' };
}
