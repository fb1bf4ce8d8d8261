// Works out the values that are generated from other parameters: CAs, certificates, and maps with an entry for each key.
// It only reads. The caller stores what it returns, and only then records it in the Instance's status.
import type { CertificateStatus } from '../api/explain/certificates.ts';
import type { Instance } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Package, Parameter } from '../package/package.ts';
import { declarationOf, isDependent, splitEntryName } from '../package/parameters/entries.ts';
import { checkValue } from '../package/parameters/parameter-value.ts';
import { generateValue } from '../package/parameters/parameters.ts';
import { evaluate, evaluateCondition } from '../template/cel/evaluate.ts';
import { own } from '../template/data.ts';
import type { Scope } from '../template/scope.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';
import { didYouMean } from '../util/suggest.ts';
import { caRequestOf, leafRequestOf } from './certificates/requests.ts';
import { asAuthority, type Known, resolveCa, resolveLeaf } from './certificates/resolve.ts';
import {
  asksForNew,
  assertNotEmptied,
  assertNothingNeedsIt,
  storedDependent,
  withStoredDomain,
} from './generated-values.ts';
import { readSecret, secretRef } from './own-secrets.ts';
import { dereference } from './value-from.ts';

/** An Instance, and the values that it has and is getting. */
export interface DependentInputs {
  instance: Instance;
  package: Package;
  cluster: Cluster;
  /** It holds the values of all other parameters. */
  scope: Scope;
  /** The values of the status's target. */
  current: JsonObject | undefined;
  /** The values of the last complete rollout. */
  previous: JsonObject | undefined;
  /** Given values that are not stored yet. They replace those in the spec. */
  secrets: JsonObject;
}

/** The values, and what the Instance's status says of the certificates among them. */
export interface DependentValues {
  values: JsonObject;
  certificates: CertificateStatus[];
}

// Each entry of a certificate takes about 2 KiB of the limit on secret values, and the time to make a key.
const MOST_ENTRIES = { secrets: 1000, certificates: 100 };

function entryOf(map: Json | undefined, key: string): Json | undefined {
  return isJsonObject(map) ? own(map, key) : undefined;
}

function keysOf({ generate = {} }: Parameter, scope: Scope): string[] {
  const value = evaluate(generate.forEach ?? '', scope) ?? [];
  const items = isJsonObject(value) ? Object.keys(value) : value;
  const isKey = (item: Json): item is string | number =>
    typeof item === 'string' ? item !== '' : Number.isInteger(item);
  if (!Array.isArray(items) || !items.every(isKey))
    throw new InputError('forEach must give a map, or a list of names or integers, and no name may be empty');
  const keys = [...new Set(items.map(String))];
  const most = MOST_ENTRIES[generate.certificate ? 'certificates' : 'secrets'];
  if (keys.length > most) throw new InputError(`it has ${keys.length} entries, and the limit is ${most}`);
  return keys;
}

async function about<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`parameter ${name}: ${error.message}`) : error;
  }
}

class Resolver implements DependentValues {
  readonly values: JsonObject = {};
  readonly certificates: CertificateStatus[] = [];
  private readonly now: number;

  constructor(
    private readonly inputs: DependentInputs,
    private readonly stored: Record<string, string>,
  ) {
    this.now = inputs.cluster.now();
  }

  async add(parameter: Parameter): Promise<void> {
    const { name, generate: { when, forEach, ca } = {} } = parameter;
    const isOn = when === undefined || (await about(name, () => evaluateCondition(when, this.inputs.scope)));
    if (!isOn) this.values[name] = null;
    else if (forEach !== undefined) this.values[name] = await this.entries(parameter);
    else {
      const known = this.known(parameter, undefined, await this.given(name));
      this.values[name] = await (ca ? this.ca(parameter, known) : this.leaf(parameter, known));
    }
  }

  private async given(name: string): Promise<Json | undefined> {
    const { instance, package: pkg, cluster, secrets } = this.inputs;
    const declaration = declarationOf(pkg.parameters, name);
    const [fresh, stored] = [secrets, instance.spec.parameters].map((map) => entryOf(map, name) ?? undefined);
    if (fresh !== undefined) return declaration && checkValue(declaration, fresh);
    if (stored === undefined) return undefined;
    return (await dereference({ [name]: stored }, pkg.parameters, cluster, instance.metadata.namespace))[
      name
    ];
  }

  /** The target's value. If there is none, it is the stored one, which kept data and outside clients rely on. */
  private held({ name }: Parameter): Json | undefined {
    const { instance, current } = this.inputs;
    const { latest, rolledOut } = storedDependent(this.stored, name);
    const isLost = instance.status?.target?.secrets?.[name] !== undefined;
    return entryOf(current, name) ?? (isLost ? (latest ?? rolledOut) : (rolledOut ?? latest));
  }

  private known(parameter: Parameter, key: string | undefined, given: Json | undefined): Known {
    const { instance, previous } = this.inputs;
    const name = key === undefined ? parameter.name : `${parameter.name}.${key}`;
    const part = (value: Json | undefined): Json | undefined =>
      key === undefined ? value : entryOf(value, key);
    return {
      name,
      current: part(this.held(parameter)),
      previous: part(entryOf(previous, parameter.name)),
      status: instance.status?.certificates?.find((each) => each.parameter === name),
      given: typeof given === 'string' ? given : undefined,
      isAskedFor: asksForNew(instance, parameter.name) || asksForNew(instance, name),
      isRolledOut: !instance.status?.owed?.length,
      now: this.now,
    };
  }

  private async ca(parameter: Parameter, known: Known): Promise<Json> {
    const { instance, package: pkg, scope } = this.inputs;
    const { name, current, given, isAskedFor, status: recorded } = known;
    if (recorded && current === undefined && given === undefined && !isAskedFor) {
      throw new InputError(
        `the CA ${name} is missing from Secret ${secretRef(instance.metadata, 'generated').name}, and clients ` +
          `trust only that one. Restore the Secret, or ask for a new CA with --regenerate ${name}`,
      );
    }
    const { value, status } = await about(name, () => resolveCa(caRequestOf(parameter, pkg, scope), known));
    this.certificates.push(status);
    return value;
  }

  private async leaf(parameter: Parameter, known: Known, item?: string): Promise<Json> {
    const { package: pkg, scope } = this.inputs;
    const issuerName = parameter.generate?.certificate?.issuer ?? '';
    const generate: Parameters<typeof resolveLeaf>[0] = () => {
      const issuer = asAuthority(own(this.values, issuerName));
      if (!issuer) throw new InputError(`its issuer ${issuerName} is switched off by its condition`);
      return { issuer, request: leafRequestOf(parameter, pkg, { ...scope, item }) };
    };
    const { value, status } = await about(known.name, () => resolveLeaf(generate, known));
    this.certificates.push(status);
    return value;
  }

  private async entries(parameter: Parameter): Promise<JsonObject> {
    const { instance, cluster, scope } = this.inputs;
    const { name, generate } = parameter;
    const keys = await about(name, () => keysOf(parameter, scope));
    this.assertEntriesExist(name, keys);
    const isLost = this.held(parameter) === undefined && !asksForNew(instance, name);
    const givenMap = await this.given(name);
    const fixed = keys.find(
      (key) => entryOf(givenMap, key) !== undefined && asksForNew(instance, `${name}.${key}`),
    );
    if (fixed !== undefined)
      throw new InputError(
        `${name}.${fixed} cannot be regenerated: it is in the Secret that ${name} comes from`,
      );
    const entries: [string, Json][] = [];
    let isChecked = !isLost;
    for (const key of keys) {
      const known = this.known(
        parameter,
        key,
        (await this.given(`${name}.${key}`)) ?? entryOf(givenMap, key),
      );
      if (!generate?.certificate && known.given === undefined && !known.isAskedFor && !isChecked) {
        await assertNothingNeedsIt(cluster, instance, name);
        isChecked = true;
      }
      const value = generate?.certificate
        ? await this.leaf(parameter, known, key)
        : this.secret(parameter, key, known);
      entries.push([key, value]);
    }
    return Object.fromEntries(entries);
  }

  /** A mistyped key must not pass in silence. What is left in the spec of an entry that has gone does no harm. */
  private assertEntriesExist(parameter: string, keys: string[]): void {
    const { instance, secrets } = this.inputs;
    const { spec, status } = instance;
    const rollouts = [status?.target, status?.previous, status?.replaced];
    const isNew = (name: string): boolean =>
      rollouts.every((each) => entryOf(each?.given, name) === undefined);
    const named = [
      ...Object.keys(secrets),
      ...Object.keys(spec.parameters ?? {}).filter(isNew),
      ...Object.keys(spec.regenerate ?? {}).filter((name) => asksForNew(instance, name)),
    ];
    for (const [base, key] of named.map(splitEntryName)) {
      if (base === parameter && key !== undefined && !keys.includes(key))
        throw new InputError(`parameter ${parameter} has no entry ${key}${didYouMean(key, keys)}`);
    }
  }

  private secret(parameter: Parameter, key: string, { name, given, current, isAskedFor }: Known): string {
    if (given !== undefined) {
      assertNotEmptied([{ ...parameter, name }], { [name]: given }, { [name]: current ?? null });
      return given;
    }
    const { given: earlier } = this.inputs.instance.status?.target ?? {};
    const wasGiven = [name, parameter.name].some((each) => (entryOf(earlier, each) ?? null) !== null);
    const rolledOut = entryOf(storedDependent(this.stored, parameter.name).rolledOut, key);
    // A given value that is taken back before it was rolled out has replaced nothing.
    const kept = wasGiven ? (rolledOut ?? current) : (current ?? rolledOut);
    return typeof kept === 'string' && !isAskedFor ? kept : generateValue(parameter);
  }
}

export async function dependentValues(inputs: DependentInputs): Promise<DependentValues> {
  const { data } = await readSecret(inputs.cluster, inputs.instance.metadata, 'generated');
  const resolver = new Resolver(
    { ...inputs, scope: withStoredDomain(inputs.scope, data, inputs.instance) },
    data,
  );
  const caFirst = inputs.package.parameters
    .filter(isDependent)
    .sort((a, b) => Number(!a.generate?.ca) - Number(!b.generate?.ca));
  for (const parameter of caFirst) await resolver.add(parameter);
  return resolver;
}
