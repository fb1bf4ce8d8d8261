// Keeps secrets out of what the client returns. kplan never stores a secret value in a spec, but someone may have
// written one there with kubectl. The spec is then refused, and the value must not be passed on.
import { instanceRef } from '../api/instance-name.ts';
import type { Instance, InstanceSpec, PlanRun } from '../api/kplan-objects.ts';
import { LAST_APPLIED } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Package, Parameter } from '../package/package.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';

const REDACTED = '[redacted]';

/** Reads the declarations for some values. Undefined means that they cannot be read. */
type Declarations = () => Promise<Parameter[] | undefined>;

function isReference(value: Json): boolean {
  const from = isJsonObject(value) && Object.keys(value).length === 1 ? value.valueFrom : undefined;
  return isJsonObject(from) && isJsonObject(from.secretKeyRef ?? from.configMapKeyRef);
}

/**
 * A value is shown if it is a reference, if an executor has accepted its parameter as plain, or if the package
 * declares it as plain. Only the last needs a request. Returns `given` itself if it hides nothing.
 */
async function hideIn(
  given: JsonObject | undefined,
  accepted: JsonObject | undefined,
  declarations: Declarations,
): Promise<JsonObject | undefined> {
  // A secret that is not set is recorded as null among the plain values.
  const doubtful = Object.entries(given ?? {})
    .filter(([name, value]) => value !== null && !isReference(value) && (accepted?.[name] ?? null) === null)
    .map(([name]) => name);
  if (doubtful.length === 0) return given;
  const { isSecretParameter } = await import('../package/parameters/parameter-value.ts');
  const plain = new Set(
    (await declarations())?.filter((each) => !isSecretParameter(each)).map(({ name }) => name),
  );
  const hidden = doubtful.filter((name) => !plain.has(name));
  return hidden.length === 0
    ? given
    : { ...given, ...Object.fromEntries(hidden.map((name) => [name, REDACTED])) };
}

function once<T>(cache: Map<string, T>, key: string, read: () => T): T {
  if (!cache.has(key)) cache.set(key, read());
  return cache.get(key) as T;
}

/** Filters the objects of one answer. It reads each package at most once. */
export class SecretFilter {
  private readonly packages = new Map<string, Promise<Package | undefined>>();
  private readonly instances = new Map<string, Promise<Instance | undefined>>();

  constructor(private readonly cluster: Cluster) {}

  instance(instance: Instance): Promise<Instance> {
    const pkg = (): Promise<Package | undefined> => this.packageOf(instance);
    return withSafeSpec(instance, async (spec: InstanceSpec) => {
      const accepted = instance.status?.target?.parameters;
      const parameters = await hideIn(spec.parameters, accepted, async () => (await pkg())?.parameters);
      let safe = parameters === spec.parameters ? spec : { ...spec, parameters };
      for (const [index, schedule] of spec.schedules?.entries() ?? []) {
        const declared: Declarations = async () => (await pkg())?.operator.plans[schedule.plan]?.parameters;
        const args = await hideIn(schedule.args, undefined, declared);
        if (args !== schedule.args)
          safe = { ...safe, schedules: safe.schedules?.with(index, { ...schedule, args }) };
      }
      return safe;
    });
  }

  run(run: PlanRun): Promise<PlanRun> {
    const { namespace } = run.metadata;
    const { instance: name, plan } = run.spec;
    const declared: Declarations = async () => {
      const instance = await once(this.instances, `${namespace}/${name}`, () =>
        this.cluster.get<Instance>(instanceRef({ namespace, name })).catch(() => undefined),
      );
      return instance && (await this.packageOf(instance))?.operator.plans[plan]?.parameters;
    };
    return withSafeSpec(run, async (spec: PlanRun['spec']) => {
      const args = await hideIn(spec.args, run.status?.inputs?.args, declared);
      return args === spec.args ? spec : { ...spec, args };
    });
  }

  private packageOf({ metadata: { namespace }, spec }: Instance): Promise<Package | undefined> {
    return once(this.packages, `${namespace}/${spec.operatorVersion}`, async () => {
      const { readPackageOrCopy } = await import('../records/package-copies.ts');
      return readPackageOrCopy(this.cluster, namespace, spec.operatorVersion).catch(() => undefined);
    });
  }
}

/** kubectl keeps a copy of the spec in an annotation, even after the spec is corrected. An unsafe copy is left out. */
async function withSafeSpec<T extends Instance | PlanRun>(
  object: T,
  filter: (spec: T['spec']) => Promise<T['spec']>,
): Promise<T> {
  const safe = { ...object, spec: await filter(object.spec) };
  const { [LAST_APPLIED]: copy, ...annotations } = object.metadata.annotations ?? {};
  if (copy === undefined) return safe;
  const isCopySafe = async (): Promise<boolean> => {
    const { spec } = JSON.parse(copy) as T;
    return (await filter(spec)) === spec;
  };
  return (await isCopySafe().catch(() => false))
    ? safe
    : { ...safe, metadata: { ...object.metadata, annotations } };
}
