// Writes refreshed OIDC tokens back to the kubeconfig, as kubectl does: a refresh token may work only once.
import { accessSync, constants, mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMap, isSeq, parseDocument, Scalar, stringify } from 'yaml';
import type { OidcLogin } from '../config/connection.ts';
import { readText } from '../config/kubeconfig-file.ts';

type Tokens = Record<'id-token' | 'refresh-token', string | undefined>;

interface Config {
  users: { name: unknown; user: { 'auth-provider': { config: object } } }[];
}

// A lock that its holder has not touched for this long was left by a process that died.
const STALE = 10_000;

/** Lets one kplan process refresh at a time. A provider may end a session whose refresh token is used twice. */
export async function withTokenLock<T>(file: string, action: () => Promise<T>): Promise<T> {
  try {
    accessSync(file, constants.W_OK);
  } catch (cause) {
    throw new Error(`${file} is not writable, so the new tokens would be lost`, { cause });
  }
  const lock = `${realpathSync(file)}.kplan-lock`;
  let state: ReturnType<typeof tryLock>;
  while ((state = tryLock(lock)) === 'taken') await sleep(50);
  if (state === 'impossible') return action();
  const touching = setInterval(() => void utimes(lock, new Date(), new Date()).catch(() => {}), STALE / 5);
  try {
    return await action();
  } finally {
    clearInterval(touching);
    rmSync(lock, { recursive: true, force: true });
  }
}

function tryLock(lock: string): 'ours' | 'taken' | 'impossible' {
  try {
    mkdirSync(lock);
    return 'ours';
  } catch (error) {
    // A file that is mounted into a container may lie in a folder that cannot be written.
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') return 'impossible';
    const touched = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - touched) > STALE) rmSync(lock, { recursive: true, force: true });
    return 'taken';
  }
}

/** Writes the file in place, which keeps its owner, mode and links. */
export function storeTokens({ file, userName }: OidcLogin, tokens: Tokens): void {
  const given = Object.entries(tokens).filter((entry): entry is [string, string] => entry[1] !== undefined);
  writeFileSync(file, withTokens(readText(file) ?? '', userName, given));
}

function withTokens(text: string, userName: string, tokens: [string, string][]): string {
  // Under this schema every other value keeps its spelling.
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
  const users = document.get('users');
  const entry = isSeq(users)
    ? users.items.find((item) => isMap(item) && item.get('name') === userName)
    : undefined;
  const config = isMap(entry) ? entry.getIn(['user', 'auth-provider', 'config']) : undefined;
  const isJson = text.trimStart().startsWith('{');
  if (isMap(config) && !isJson) {
    for (const [key, token] of tokens)
      config.set(key, Object.assign(new Scalar(token), { type: Scalar.QUOTE_DOUBLE }));
    return document.toString({ lineWidth: 0, indentSeq: false });
  }
  // The file is JSON, or the entry is made of aliases, so the whole file is written again.
  const whole = parseDocument(text, { merge: true, uniqueKeys: false }).toJS() as Config;
  const user = whole.users.find(({ name }) => String(name) === userName)?.user;
  if (!user) throw new Error('the user is no longer in the kubeconfig');
  Object.assign(user['auth-provider'].config, Object.fromEntries(tokens));
  return isJson
    ? `${JSON.stringify(whole, undefined, 2)}\n`
    : stringify(whole, { lineWidth: 0, compat: 'yaml-1.1' });
}
