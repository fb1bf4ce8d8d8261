// Builds the scope that templates and conditions read, from an Instance's package and values.
import type { InstanceName } from '../api/instance-name.ts';
import type { Values } from '../api/kplan-objects.ts';
import type { Package } from '../package/package.ts';
import { secretNamesOf } from '../package/parameters/parameters.ts';
import type { Scope } from '../template/scope.ts';
import type { Json, JsonObject } from '../util/json.ts';
import { DEFAULT_CLUSTER_DOMAIN, type Platform } from './platform.ts';

/** The values that a scope is built from. */
export interface ScopeParts {
  package: Package;
  instance: InstanceName;
  params: JsonObject;
  previous: JsonObject | undefined;
  /** The keys of the previous version's secrets, which this version may no longer declare. */
  previousSecrets: Values['secrets'];
  platform: Platform | undefined;
  run?: Scope['run'];
  args?: JsonObject;
  state?: JsonObject;
}

/** What templates and conditions see before any task has run. */
export function baseScope(parts: ScopeParts): Scope {
  const { operator, parameters } = parts.package;
  const { run = { id: '', plan: '' } } = parts;
  return {
    params: parts.params,
    args: parts.args ?? {},
    previous: parts.previous ?? null,
    instance: { name: parts.instance.name, namespace: parts.instance.namespace },
    operator: {
      name: operator.name,
      version: operator.operatorVersion,
      appVersion: operator.appVersion ?? null,
    },
    run,
    outputs: {},
    variables: parts.package.variables,
    state: parts.state ?? {},
    platform: parts.platform ?? {
      kubernetesVersion: '',
      clusterDomain: DEFAULT_CLUSTER_DOMAIN,
      assignsUids: false,
    },
    secrets: {
      params: [...secretNamesOf(parameters), ...Object.keys(parts.previousSecrets ?? {})],
      args: secretNamesOf(operator.plans[run.plan]?.parameters),
    },
  };
}

export function secretValuesOf({ params, previous, args, secrets }: Scope): Json[] {
  const values = [
    ...secrets.params.flatMap((name) => [params[name], previous?.[name]]),
    ...secrets.args.map((name) => args[name]),
  ];
  return values.filter((value) => value !== undefined);
}
