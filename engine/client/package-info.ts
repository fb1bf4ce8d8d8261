// Describes a stored package for the client.
import type { Cluster } from '../kube/cluster.ts';
import { requirePackage } from '../operations/lookup.ts';
import type { Parameter } from '../package/package.ts';
import { isRequired, isSecretParameter } from '../package/parameters/parameters.ts';
import type { PackageInfo, ParameterInfo } from './types/package-info.ts';

function describeParameter(parameter: Parameter): ParameterInfo {
  const { default: _default, enum: _enum, const: _const, ...withoutValues } = parameter;
  const isSecret = isSecretParameter(parameter);
  return { ...(isSecret ? withoutValues : parameter), isSecret, isRequired: isRequired(parameter) };
}

export async function describeVersion(cluster: Cluster, operatorVersion: string): Promise<PackageInfo> {
  const { operator, parameters } = await requirePackage(cluster, operatorVersion);
  return {
    name: operator.name,
    version: operator.operatorVersion,
    appVersion: operator.appVersion,
    description: operator.description,
    parameters: parameters.map(describeParameter),
    plans: Object.entries(operator.plans).map(([name, plan]) => ({
      name,
      description: plan.description,
      check: plan.check === true,
      internal: plan.internal === true,
      strategy: plan.strategy ?? 'serial',
      phases: plan.phases.map((phase) => ({ name: phase.name, strategy: phase.strategy ?? 'serial' })),
      parameters: (plan.parameters ?? []).map(describeParameter),
    })),
    tasks: operator.tasks.map(({ name, kind }) => ({ name, kind })),
  };
}
