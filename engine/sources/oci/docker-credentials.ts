// Reads the credentials that `docker login` stored for a registry.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { readTextFile } from '../../package/text-file.ts';
import { excerpt, plainText } from '../../template/source.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject, type Json } from '../../util/json.ts';
import { jsonIn, textAt } from '../http.ts';

/** A login for a registry. */
export type Credentials = { username: string; password: string } | { refreshToken: string };

const HELPER_DEADLINE = 120_000;
const DOCKER_HUB_KEY = 'https://index.docker.io/v1/';

export function isDockerHub(host: string): boolean {
  return /^((index|registry-1)\.)?docker\.io$/.test(host);
}

/** Keys may be whole URLs. */
function entryFor(map: Json | undefined, host: string): Json | undefined {
  const matches = (key: string): boolean => {
    const [named = ''] = key
      .toLowerCase()
      .replace(/^https?:\/\//, '')
      .split('/');
    return named === host || (isDockerHub(named) && isDockerHub(host));
  };
  const entries = isJsonObject(map) ? Object.entries(map) : [];
  return (entries.find(([key]) => key === host) ?? entries.find(([key]) => matches(key)))?.[1];
}

function askHelper(helper: string, host: string): Promise<Credentials | undefined> {
  const program = `docker-credential-${helper}`;
  return new Promise((resolve, reject) => {
    const child = execFile(program, ['get'], { timeout: HELPER_DEADLINE }, (error, stdout, stderr) => {
      const reply = jsonIn(stdout);
      const [username = '', password] = [textAt(reply, 'Username'), textAt(reply, 'Secret')];
      if (!error && password)
        return resolve(username === '<token>' ? { refreshToken: password } : { username, password });
      if (error ? /credentials not found/i.test(stdout) : reply) return resolve(undefined);
      // If the helper succeeded, its output may be the secret, so it is not shown.
      const detail = error
        ? excerpt(stderr.trim() || (password ? '' : stdout.trim()))
        : 'its reply is not JSON';
      reject(
        new InputError(`${program} failed: ${error?.code === 'ENOENT' ? 'it is not on the PATH' : detail}`),
      );
    });
    // The helper may exit without reading its input.
    child.stdin?.on('error', () => {}).end(isDockerHub(host) ? DOCKER_HUB_KEY : host);
  });
}

function storedIn(entry: Json | undefined): Credentials | undefined {
  const refreshToken = textAt(entry, 'identitytoken');
  if (refreshToken) return { refreshToken };
  const pair = Buffer.from(textAt(entry, 'auth') ?? '', 'base64').toString();
  const [, username = textAt(entry, 'username'), password = textAt(entry, 'password')] =
    /^(.*?):(.*)$/s.exec(pair) ?? [];
  return username !== undefined && password ? { username, password } : undefined;
}

export async function dockerCredentials(host: string, env = process.env): Promise<Credentials | undefined> {
  const file = join(env.DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json');
  if (!existsSync(file)) return undefined;
  const config = jsonIn(plainText(await readTextFile(file)).trim() || '{}');
  if (!isJsonObject(config)) throw new InputError(`${file} is not valid JSON`);
  const helper = entryFor(config.credHelpers, host) ?? config.credsStore;
  const fromHelper = typeof helper === 'string' && helper ? await askHelper(helper, host) : undefined;
  return fromHelper ?? storedIn(entryFor(config.auths, host));
}
