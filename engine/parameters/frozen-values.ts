// Stores and reads the secret values that rollouts and runs use. A status holds only the key of each one, and the value
// itself is in the Instance's values Secret.
import { createHmac, randomBytes } from 'node:crypto';
import { shortHash } from '../api/derived-name.ts';
import type { InstanceName } from '../api/instance-name.ts';
import type { InstanceStatus, Values } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Owner } from '../objects/owner.ts';
import type { Parameter } from '../package/package.ts';
import { secretNamesOf } from '../package/parameters/parameters.ts';
import { canonicalJson, type Json, type JsonObject } from '../util/json.ts';
import { editNewSecret, editSecret, readSecret, type SecretContent } from './own-secrets.ts';

type Frozen = Pick<Values, 'parameters' | 'secrets'>;

const SALT = 'salt';
const MASKED = 'masked.';

function maskedKey(run: string): string {
  return MASKED + shortHash([run]);
}

/** The Instance's values Secret. It is read at most once, and each edit refreshes the copy. */
export class FrozenValues {
  private data?: Promise<Record<string, string>>;

  constructor(
    private readonly cluster: Cluster,
    private readonly instance: InstanceName,
  ) {}

  /** Returns all values, with the secret ones in plain text. A value that is missing from the Secret is left out. */
  async open({ parameters, secrets = {} }: Frozen): Promise<JsonObject> {
    const data = Object.keys(secrets).length > 0 ? await this.read() : {};
    const found = Object.entries(secrets).flatMap(([name, key]) =>
      data[key] === undefined ? [] : [[name, JSON.parse(data[key]) as Json] as const],
    );
    return { ...parameters, ...Object.fromEntries(found) };
  }

  /** Returns the values for `previous`. If an earlier secret is lost, the current one is the best guess. */
  async openEarlier(earlier: Frozen | undefined, current: JsonObject): Promise<JsonObject | undefined> {
    const guesses = Object.keys(earlier?.secrets ?? {}).map((name) => [name, current[name] ?? null] as const);
    return earlier && { ...Object.fromEntries(guesses), ...(await this.open(earlier)) };
  }

  /** Stores the secret ones among `values`, and returns what a status may hold. `isNew` marks an Instance's first spec. */
  async freeze(
    values: JsonObject,
    declarations: Parameter[],
    owner: Owner,
    { isNew = false } = {},
  ): Promise<Frozen> {
    const names = secretNamesOf(declarations);
    const isSecret = ([name, value]: [string, Json]): boolean => value !== null && names.includes(name);
    const entries = Object.entries(values);
    const parameters = Object.fromEntries(entries.filter((entry) => !isSecret(entry)));
    if (!entries.some(isSecret)) return { parameters };
    const secrets: Record<string, string> = {};
    const store = (data: Record<string, string>, salt: string): void => {
      for (const [name, value] of entries.filter(isSecret)) {
        const text = canonicalJson(value);
        const key = createHmac('sha256', salt).update(`${name}=${text}`).digest('hex').slice(0, 20);
        secrets[name] = key;
        data[key] = text;
      }
    };
    await this.edit(owner, store, isNew);
    return { parameters, secrets };
  }

  /** Returns the salt of the Instance's hashes. With an owner it creates a missing salt; without one it returns ''. */
  async salt(owner?: Owner): Promise<string> {
    if (owner && (await this.read())[SALT] === undefined) await this.edit(owner, () => {});
    return (await this.read())[SALT] ?? '';
  }

  /** Returns every stored secret value, current or not, for redaction. */
  async all(): Promise<Json[]> {
    const entries = Object.entries(await this.read());
    return entries
      .filter(([key]) => key !== SALT && !key.startsWith(MASKED))
      .map(([, text]) => JSON.parse(text) as Json);
  }

  /** Returns the true values of what the run's status shows masked. They are deleted when the run has ended. */
  async maskedValues(run: string): Promise<JsonObject> {
    return JSON.parse((await this.read())[maskedKey(run)] ?? '{}') as JsonObject;
  }

  async keepMaskedValues(run: string, values: JsonObject, owner: Owner): Promise<void> {
    await this.edit(owner, (data) => void (data[maskedKey(run)] = JSON.stringify(values)));
  }

  /** Drops the values that the status no longer names. No run may be active. */
  async forgetUnused({ target, previous, replaced }: InstanceStatus, owner: Owner): Promise<void> {
    const used = new Set([
      SALT,
      ...[target, previous, replaced].flatMap((each) => Object.values(each?.secrets ?? {})),
    ]);
    if (!this.data || Object.keys(await this.data).every((key) => used.has(key))) return;
    await this.edit(owner, (data) => {
      for (const key of Object.keys(data)) if (!used.has(key)) delete data[key];
    });
  }

  private read(): Promise<Record<string, string>> {
    this.data ??= readSecret(this.cluster, this.instance, 'values').then(
      ({ data }) => data,
      (error: unknown) => {
        this.data = undefined;
        throw error;
      },
    );
    return this.data;
  }

  private async edit(
    owner: Owner,
    change: (data: Record<string, string>, salt: string) => void,
    isNew = false,
  ): Promise<void> {
    const withSalt = ({ data }: SecretContent): void =>
      change(data, (data[SALT] ??= randomBytes(24).toString('hex')));
    const { data } = await (isNew ? editNewSecret : editSecret)(this.cluster, owner, 'values', withSalt);
    this.data = Promise.resolve(data);
  }
}
