// Picks the package's health rules that can be evaluated between runs.
import type { HealthRule } from '../../schemas/generated/operator.ts';
import type { Instance } from '../api/kplan-objects.ts';
import type { JudgeOptions } from '../health/judge.ts';
import type { Executor } from './executor.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Package } from '../package/package.ts';
import { baseScope } from '../parameters/base-scope.ts';
import { FrozenValues } from '../parameters/frozen-values.ts';
import { platformFor } from '../parameters/platform.ts';

const NAMES_OF_A_RUN = new Set(['outputs', 'args', 'run', 'steps']);

function needsARun({ healthy, failed }: HealthRule, { variables }: Package): boolean {
  return [healthy, failed].some(
    (expression) => expression && variables.readsOf(expression).some(({ name }) => NAMES_OF_A_RUN.has(name)),
  );
}

/** Returns the package's own rules. Those that read `outputs`, `args` or `run` are set apart in `rulesOfRuns`. */
export async function rulesBetweenRuns(
  { metadata, status }: Instance,
  pkg: Package,
  { executor, tenant }: { executor: Pick<Executor, 'cluster' | 'clusterDomain'>; tenant: Cluster },
): Promise<JudgeOptions> {
  const all = pkg.operator.health ?? [];
  const healthRules = all.filter((rule) => !needsARun(rule, pkg));
  const rulesOfRuns = all.filter((rule) => needsARun(rule, pkg));
  if (healthRules.length === 0 || !status?.target) return { rulesOfRuns };
  const params = await new FrozenValues(tenant, metadata).open(status.target);
  const platform = await platformFor(pkg, executor, metadata.namespace);
  const parts = {
    package: pkg,
    instance: metadata,
    params,
    previous: params,
    previousSecrets: undefined,
    platform,
    state: status.state,
  };
  return { rules: { healthRules, scope: baseScope(parts) }, rulesOfRuns };
}
