// Works out a chart's values for an install or an update: those that are there already, with the given ones over them.
import type { ChartValuesRequest } from '../../api/charts.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import type { Cluster } from '../../kube/cluster.ts';
import {
  type ChartValues,
  formatValues,
  keysNotIn,
  parseStoredValues,
  plainValues,
} from '../../package/charts/values.ts';
import type { Package, Parameter } from '../../package/package.ts';
import { secretRef } from '../../parameters/own-secrets.ts';
import { dereference, sourceOf } from '../../parameters/value-from.ts';
import { applyGivenValues, requireValuesParameter } from '../../sources/charts/given-values.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { required, requireInstance, requirePackage } from '../lookup.ts';
import { adoptedValues } from './adopted-values.ts';

/** What the values add to a change. */
export interface ValuesChange {
  /** The parameter that holds the values, if they change. */
  given: JsonObject;
  notes: string[];
}

/** The change that the values are for. */
export interface ValuesSubject {
  /** Undefined if the change is made with no cluster. */
  cluster: Cluster | undefined;
  instance: Instance;
  before: Instance | undefined;
  package: Package;
  /** What the user has given as parameters. */
  parameters: JsonObject;
}

async function storedValues(
  cluster: Cluster,
  instance: Instance,
  parameter: Parameter,
): Promise<ChartValues> {
  const { name } = parameter;
  const given = { [name]: instance.spec.parameters?.[name] ?? null };
  const read = await required(dereference(given, [parameter], cluster, instance.metadata.namespace));
  return parseStoredValues(read[name] ?? parameter.default);
}

/** Returns the values that the user has given to the Instance's chart. */
export async function readChartValues(cluster: Cluster, name: string): Promise<JsonObject> {
  const instance = await requireInstance(cluster, name);
  const { parameters } = await requirePackage(cluster, instance.spec.operatorVersion);
  const parameter = parameters.find(({ chartValues }) => chartValues);
  if (parameter) return plainValues(await storedValues(cluster, instance, parameter));
  throw new InputError(
    `Instance ${name} takes no chart values; kplan get instance ${name} -o yaml shows its parameters`,
  );
}

/** Without `reset`, each earlier value stays unless it is given again. Helm would drop them all at the first flag. */
async function valuesOver(
  earlier: ChartValues,
  pkg: Package,
  request: ChartValuesRequest,
): Promise<ValuesChange> {
  const { name } = requireValuesParameter(pkg);
  const values = await applyGivenValues(pkg, request, request.reset ? {} : earlier);
  const given = { [name]: formatValues(values) };
  // Someone who removes a line from their file may expect the value to go.
  if (!request.reset && !request.files?.length) return { given, notes: [] };
  const others = keysNotIn(earlier, await applyGivenValues(pkg, request));
  const note = request.reset
    ? `these earlier values are dropped: ${others}`
    : `these earlier values are not given again, and stay (--reset-values drops them): ${others}`;
  return { given, notes: others ? [note] : [] };
}

async function valuesForUpdate(
  cluster: Cluster,
  before: Instance,
  pkg: Package,
  request: ChartValuesRequest,
): Promise<ValuesChange> {
  const parameter = requireValuesParameter(pkg);
  const source = sourceOf(before.spec.parameters?.[parameter.name]);
  const isUsers = source !== undefined && source.name !== secretRef(before.metadata, 'given').name;
  if (isUsers && !request.reset) {
    throw new InputError(
      `Instance ${before.metadata.name} reads its values from key ${source.key} of Secret ${source.name}: change them there, or replace them with --reset-values`,
    );
  }
  // Values that are lost or damaged must not keep the user from replacing them.
  const earlier = await storedValues(cluster, before, parameter).catch((error: unknown) =>
    request.reset && error instanceof InputError ? undefined : Promise.reject(error),
  );
  const change = await valuesOver(earlier ?? {}, pkg, request);
  const isSame = !isUsers && earlier && formatValues(earlier) === change.given[parameter.name];
  return isSame ? { given: {}, notes: change.notes } : change;
}

export async function changeValues(
  subject: ValuesSubject,
  { chartValues: request, adopt }: { chartValues?: ChartValuesRequest; adopt?: boolean },
): Promise<ValuesChange> {
  const { cluster, before, package: pkg, parameters } = subject;
  const name = request && requireValuesParameter(pkg).name;
  if (name !== undefined && Object.hasOwn(parameters, name))
    throw new InputError(
      `parameter ${name} holds the chart's values, so it cannot be given together with -f or --set`,
    );
  const { earlier, notes = [] } = adopt && cluster ? await adoptedValues(cluster, subject) : {};
  if (!earlier && !request) return { given: {}, notes };
  const change =
    cluster && before && !earlier
      ? await valuesForUpdate(cluster, before, pkg, request ?? {})
      : await valuesOver(earlier ?? {}, pkg, request ?? {});
  return { ...change, notes: [...notes, ...change.notes] };
}
