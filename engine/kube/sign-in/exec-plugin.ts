// Runs a kubeconfig's credential plugin and reads the credential that it prints.
import { spawn } from 'node:child_process';
import { messageOf } from '../../util/errors.ts';
import { isJsonObject } from '../../util/json.ts';
import type { ExecPlugin } from '../config/connection.ts';
import { UnreachableError } from '../errors.ts';

const FIELDS = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp'] as const;
type PluginStatus = Partial<Record<(typeof FIELDS)[number], string>>;

// This is long enough for a person to sign in through a browser.
const DEADLINE = 5 * 60_000;

/** Asks a kubeconfig's credential plugin, by the ExecCredential protocol. */
export async function runExecPlugin(plugin: ExecPlugin, signal: AbortSignal): Promise<PluginStatus> {
  try {
    return await statusOf(await outputOf(plugin, signal));
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    const cause = missing ? `it is not installed. ${plugin.installHint ?? ''}`.trim() : messageOf(error);
    throw new UnreachableError(`cannot get credentials from ${plugin.command}: ${cause}`, 'ECREDENTIALS');
  }
}

function outputOf(plugin: ExecPlugin, signal: AbortSignal): Promise<string> {
  const interactive = plugin.interactiveMode !== 'Never' && process.stdin.isTTY === true;
  if (plugin.interactiveMode === 'Always' && !interactive) throw new Error('it needs a terminal');
  const info = {
    apiVersion: plugin.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive, cluster: plugin.cluster },
  };
  // The plugin writes to the user's standard error, where it may ask them to sign in.
  const child = spawn(plugin.command, plugin.args, {
    env: { ...process.env, ...plugin.env, KUBERNETES_EXEC_INFO: JSON.stringify(info) },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    signal,
  });
  const timer = setTimeout(() => child.kill(), DEADLINE).unref();
  return new Promise<string>((resolve, reject) => {
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (text: string) => (output += text));
    child.on('error', reject);
    child.on('close', (code, killedBy) => {
      if (code === 0) resolve(output);
      else reject(new Error(killedBy ? `it was ended by ${killedBy}` : `it exited with ${code}`));
    });
  }).finally(() => clearTimeout(timer));
}

async function parse(output: string): Promise<unknown> {
  try {
    return JSON.parse(output);
  } catch {
    const { parseDocument } = await import('yaml');
    const document = parseDocument(output, { logLevel: 'silent' });
    return document.errors.length === 0 ? document.toJS() : undefined;
  }
}

async function statusOf(output: string): Promise<PluginStatus> {
  // A parser's message would quote the output, and that may be a token.
  const answer = await parse(output).catch(() => undefined);
  if (!isJsonObject(answer)) throw new Error('it did not print an ExecCredential as JSON or YAML');
  const given = isJsonObject(answer.status) ? answer.status : {};
  const status: PluginStatus = {};
  for (const field of FIELDS) {
    const value = given[field];
    if (typeof value === 'string' && value) status[field] = value;
  }
  if (status.token || (status.clientCertificateData && status.clientKeyData)) return status;
  throw new Error('it printed neither a token nor a certificate with its key');
}
