import { isJsonObject } from '../values/json.ts';
import { groupKind, type KubeObject } from '../values/kube-object.ts';
import { badConditions, conditionsOf, describeCondition, type Condition } from './conditions.ts';
import { isStale, observedGenerationOf, UNOBSERVED } from './generation.ts';
import { because, failed, healthy, waiting, type Verdict } from './verdict.ts';

const CONVENTIONAL = new Set(['Ready', 'NotReady', 'Reconciling', 'Stalled']);

/** The verdict on a kind with no rule of its own, by the conventions that most controllers follow. */
export function judgeByConvention(object: KubeObject, needsStatus: boolean): Verdict {
  const conditions = conditionsOf(object).filter(({ type }) => CONVENTIONAL.has(type));
  const generation = object.metadata.generation ?? 0;
  const current = conditions.filter(
    ({ observedGeneration }) => (observedGeneration ?? generation) >= generation,
  );
  const readyIsStale = conditions.some(
    (condition) => condition.type === 'Ready' && !current.includes(condition),
  );
  if (isStale(object) || readyIsStale || (conditions.length > 0 && current.length === 0)) {
    // A controller that fails before it has dealt with a spec says why, but leaves the generation behind.
    return waiting(because(UNOBSERVED.reason, badConditions(object)));
  }
  if (current.length > 0) return judgeConditions(current);
  if (observedGenerationOf(object) !== undefined) return healthy('its controller has seen the latest spec');
  if (needsStatus && !hasStatus(object)) return waiting('has no status yet: is its controller running?');
  return { ...healthy('exists'), existsOnly: true };
}

function judgeConditions(conditions: Condition[]): Verdict {
  const stalled = conditions.find(({ type, status }) => type === 'Stalled' && status === 'True');
  if (stalled) return failed(describeCondition(stalled));
  const bad = conditions.filter(({ type, status }) =>
    type === 'Ready' ? status !== 'True' : status === 'True',
  );
  return bad.length > 0 ? waiting(bad.map(describeCondition).join('; ')) : healthy('ready');
}

function hasStatus(object: KubeObject): boolean {
  // A CronJob's status is empty until its first run, which may be weeks away.
  if (groupKind(object) === 'CronJob.batch') return true;
  return isJsonObject(object.status) && Object.keys(object.status).length > 0;
}
