// Works out what an Instance's spec means. It only reads, so a preview can use it too.
import { type CertificateStatus, dueAt } from '../../api/explain/certificates.ts';
import type { Instance, Source } from '../../api/kplan-objects.ts';
import { Limits } from '../../api/limits.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { sourceDigest } from '../../objects/config-hash.ts';
import { ownerOf } from '../../objects/owner.ts';
import { checkKubernetesVersion } from '../../package/kubernetes-version.ts';
import type { Package } from '../../package/package.ts';
import { declarationOf, isDependent } from '../../package/parameters/entries.ts';
import {
  assertStorable,
  checkRules,
  isSecretParameter,
  resolveParameters,
} from '../../package/parameters/parameters.ts';
import { type Automation, automationOf } from '../../parameters/automation.ts';
import { baseScope, secretValuesOf } from '../../parameters/base-scope.ts';
import type { DependentValues } from '../../parameters/dependent-values.ts';
import type { FrozenValues } from '../../parameters/frozen-values.ts';
import { assertNotEmptied, generatedValues } from '../../parameters/generated-values.ts';
import type { Platform } from '../../parameters/platform.ts';
import { dereferenceChange } from '../../parameters/value-from.ts';
import { redactorOf } from '../../run/redact.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import { type Json, type JsonObject, sameJson } from '../../util/json.ts';
import { plansCalledFor, updatePlan } from '../../instance/owed-plans.ts';

/** An Instance, and all that is needed to resolve its spec. */
export interface SpecToResolve {
  instance: Instance;
  /** The package that the spec names. */
  package: Package;
  /** The client that acts as the Instance's account. */
  cluster: Cluster;
  frozen: FrozenValues;
  platform: Platform | undefined;
  /** Secret values that are not stored yet. They replace those in the spec. */
  secrets?: JsonObject;
}

/** The values and plans that follow from a spec. */
export interface ResolvedSpec {
  /** It holds the values in effect, with secret ones in plain text. */
  scope: Scope;
  /** The plans that the change calls for, apart from those already owed. */
  plans: string[];
  automation: Automation;
  generated: Record<string, string>;
  certificates: CertificateStatus[] | undefined;
  /** The certificates that change because their time has come. */
  renewed: string[];
  /** The status's sources, with the digests of their current data. */
  sources: Source[] | undefined;
}

/** Throws InputError if the spec is wrong, and NotYetError if something that it names is missing. */
export async function resolveSpec(request: SpecToResolve): Promise<ResolvedSpec> {
  const { instance, package: pkg, cluster, frozen, platform } = request;
  const { spec, status = {} } = instance;
  const { target } = status;
  assertSameOperator(instance, pkg);
  if (pkg.operator.kubernetesVersion) await checkKubernetesVersion(pkg, await cluster.version());
  const current = target && (await frozen.open(target));
  const { params: independent, generated } = await valuesInEffect(request, current);
  const scopeOf = (params: JsonObject, previous?: JsonObject): Scope =>
    baseScope({
      package: pkg,
      instance: instance.metadata,
      params,
      previous,
      previousSecrets: status.previous?.secrets,
      platform,
      state: status.state,
    });
  const dependent = pkg.parameters.some(isDependent)
    ? await resolveDependent(request, scopeOf(independent), current)
    : undefined;
  const params = { ...independent, ...dependent?.values };
  assertStorable(pkg.parameters, params, Limits.parameterBytes, current);
  const scope = scopeOf(params, await frozen.openEarlier(status.previous, params));
  checkRulesWithRedaction(pkg, scope);

  const lost = Object.keys(target?.secrets ?? {}).filter((name) => current?.[name] === undefined);
  const from = target && {
    operatorVersion: target.operatorVersion,
    params: current ?? {},
    given: target.given,
    lost,
  };
  const given = { ...spec.parameters, ...request.secrets };
  const plans = plansCalledFor(pkg, from, { operatorVersion: spec.operatorVersion, params, given });
  const sources = await currentSources(request);
  if (!sameJson(sources, status.sources)) plans.push(updatePlan(pkg));
  const certificates = dependent?.certificates.length ? dependent.certificates : undefined;
  const renewed = renewedAmong(certificates, request);
  const automation = await automationOf(pkg, scope);
  return { scope, plans: [...new Set(plans)], automation, generated, certificates, renewed, sources };
}

async function resolveDependent(
  request: SpecToResolve,
  scope: Scope,
  current: JsonObject | undefined,
): Promise<DependentValues> {
  const { instance, frozen, secrets = {} } = request;
  const { dependentValues } = await import('../../parameters/dependent-values.ts');
  const previous = instance.status?.previous && (await frozen.open(instance.status.previous));
  return dependentValues({ ...request, scope, current, previous, secrets });
}

function renewedAmong(
  certificates: CertificateStatus[] = [],
  { instance, cluster }: SpecToResolve,
): string[] {
  const due = instance.status?.certificates?.filter((each) => dueAt(each) <= cluster.now()) ?? [];
  const hasChanged = (before: CertificateStatus): boolean =>
    certificates.some((each) => each.parameter === before.parameter && !sameJson(each, before));
  return due.filter(hasChanged).map(({ parameter }) => parameter);
}

function assertSameOperator({ metadata, status }: Instance, { operator }: Package): void {
  const installed = status?.target?.operator;
  if (installed === undefined || installed === operator.name) return;
  throw new InputError(
    `Instance ${metadata.name} runs the operator ${installed}, and cannot become a ${operator.name}`,
  );
}

function checkRulesWithRedaction(pkg: Package, scope: Scope): void {
  try {
    checkRules(pkg, scope);
  } catch (error) {
    throw error instanceof InputError
      ? new InputError(redactorOf(secretValuesOf(scope))(error.message))
      : error;
  }
}

/** Leaves out the parameters that are generated from these. */
async function valuesInEffect(
  { instance, package: pkg, cluster, secrets: allSecrets = {} }: SpecToResolve,
  current: JsonObject | undefined,
): Promise<{ params: JsonObject; generated: Record<string, string> }> {
  const { metadata, spec } = instance;
  const parameters = pkg.parameters.filter((each) => !isDependent(each));
  const independent = (values: JsonObject = {}): [string, Json][] =>
    Object.entries(values).filter(([name]) => !declarationOf(pkg.parameters.filter(isDependent), name));
  const secrets = Object.fromEntries(independent(allSecrets));
  const stored = independent(spec.parameters).filter(([name]) => !Object.hasOwn(secrets, name));
  const given = {
    ...(await dereferenceChange(Object.fromEntries(stored), parameters, {
      view: cluster,
      namespace: metadata.namespace,
      inEffect: current,
    })),
    ...secrets,
  };
  for (const name of Object.keys(spec.regenerate ?? {})) {
    if (declarationOf(pkg.parameters, name)?.generate) continue;
    throw new InputError(`${name} cannot be regenerated: it is not a generated parameter`);
  }
  assertNotEmptied(parameters, given, current);
  const wanted = parameters.filter(({ name, generate }) => generate && (given[name] ?? null) === null);
  const generated = await generatedValues(cluster, instance, wanted, current);
  const pinned = parameters.filter(({ name, immutable }) => immutable && current?.[name] !== undefined);
  const pinnedValues = Object.fromEntries(pinned.map(({ name }) => [name, current?.[name] ?? null]));
  // A pinned null is a value too, which a new default must not replace.
  const declarations = parameters.map((each) =>
    pinnedValues[each.name] === null ? { ...each, default: undefined, required: false } : each,
  );
  const params = resolveParameters(declarations, { ...pinnedValues, ...given, ...generated }, current);
  for (const parameter of pinned) {
    const { name } = parameter;
    if (sameJson(params[name], pinnedValues[name])) continue;
    const values = isSecretParameter(parameter)
      ? ''
      : `: it is ${JSON.stringify(pinnedValues[name])}, not ${JSON.stringify(params[name])}`;
    throw new InputError(`parameter ${name} is immutable${values}`);
  }
  return { params, generated };
}

type SourceReader = Pick<SpecToResolve, 'instance' | 'cluster' | 'frozen'>;

/** Returns the status's sources, with the digests of their current data. */
export async function currentSources(reader: SourceReader): Promise<Source[] | undefined> {
  const sources = reader.instance.status?.sources;
  return sources && Promise.all(sources.map((source) => reread(source, reader)));
}

async function reread(source: Source, { instance, cluster, frozen }: SourceReader): Promise<Source> {
  const { kind, name } = source;
  const object = await cluster.get({ apiVersion: 'v1', kind, namespace: instance.metadata.namespace, name });
  // A deleted source calls for no rollout, because that would replace running pods with ones that cannot start.
  if (!object) return source;
  // A digest needs only the owner's first UID, so the other fields are left empty.
  const inputs = { owner: ownerOf(instance, { name: '', plans: {} }), secretSalt: () => frozen.salt() };
  return { ...source, digest: await sourceDigest(kind, object, inputs) };
}
