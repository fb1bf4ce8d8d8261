// An Instance of the postgres package, as the users in its Secrets see it.
import { expect } from 'vitest';
import type { TestNamespace } from '../support/namespace.ts';
import { instanceCommands } from './instance-commands.ts';

export function withClients(ns: TestNamespace, name: string) {
  const primary = async (): Promise<string> => (await ns.get('Instance', name)).status.state.primary;
  const inPrimary = async (command: string[], input = '') =>
    ns.kubectl(['exec', '-i', await primary(), '-c', 'postgres', '--', ...command], { input });

  /** The keys of a user's Secret. */
  async function login(user: string): Promise<Record<string, string>> {
    const secrets = (await ns.list('Secret')).filter(({ metadata }) => metadata.name.startsWith(`${name}-`));
    const decoded = secrets.map(({ data = {} }) =>
      Object.fromEntries(
        Object.entries<string>(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]),
      ),
    );
    const found = decoded.find((each) => each.user === user);
    if (!found) throw new Error(`there is no Secret for the user ${user}`);
    return found;
  }

  /** Connects through the read-write Service. */
  const connect = (uri: string | undefined, sql: string) =>
    inPrimary(['psql', '-XqAt', '-v', 'ON_ERROR_STOP=1', '-d', String(uri)], sql);

  async function query(sql: string, user = 'app') {
    const result = await connect((await login(user)).uri, sql);
    expect(result.code, result.output).toBe(0);
    return result.stdout.trim();
  }

  return { ...instanceCommands(ns, 'postgres', name), primary, inPrimary, login, connect, query };
}
