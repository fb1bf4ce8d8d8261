// Decides whether a status describes the object's current spec, by the generation that it names or else by the
// clock.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { writeTimesOf } from '../../api/write-times.ts';
import { type Condition, readConditions } from './conditions.ts';
import { isStale, observedGenerationOf } from './generation.ts';
import { conditionEntriesOf, hasStatus, statusPartsOf } from './status-parts.ts';
import { waiting, type Verdict } from '../verdict.ts';

/** How long a controller has to update a status that names no generation, before kplan believes that status. */
export const STATUS_GRACE_MS = 5000;
/** An autoscaler's controller looks at it every 15 seconds, however recently it changed. */
const AUTOSCALER_STATUS_GRACE_MS = 16_000;
/** The server cuts the time of a write to whole seconds. */
const TIME_STEP_MS = 1000;
/** The first of these that a list has sums up the others. */
const SUMMARIES = ['Ready', 'Available', 'Healthy', 'Programmed'];

/** Nested conditions may be copied from other objects, so they count only if the status has no generation itself. */
function datedConditions(object: KubeObject): Condition[][] {
  const [own = [], ...nested] = statusPartsOf(object).map((part) =>
    readConditions(conditionEntriesOf(part)).filter(({ observedGeneration }) => observedGeneration),
  );
  if (own.length > 0) return [own];
  return observedGenerationOf(object) === undefined ? nested.filter((list) => list.length > 0) : [];
}

/** Whether the status or its conditions say that they describe an earlier spec. */
export function isBehind(object: KubeObject): boolean {
  if (isStale(object)) return true;
  const isOld = ({ observedGeneration = 0 }: Condition): boolean =>
    observedGeneration < (object.metadata.generation ?? 0);
  return datedConditions(object).some((conditions) => {
    const summary = SUMMARIES.find((name) => conditions.some(({ type }) => type === name));
    return conditions.filter(({ type }) => !summary || type === summary).every(isOld);
  });
}

/** Some kinds have no generation. */
export function wasChanged(object: KubeObject): boolean {
  const { generation, creationTimestamp = '' } = object.metadata;
  return generation ? generation > 1 : writeTimesOf(object).spec > Date.parse(creationTimestamp);
}

/**
 * Returns a waiting verdict if the spec has just changed and nothing shows that the status is newer. It uses
 * only the object, so it works after a crash too, and whoever made the change.
 */
export function waitForFreshStatus(object: KubeObject, now: number | undefined): Verdict | undefined {
  if (now === undefined || !hasStatus(object) || !wasChanged(object)) return undefined;
  const written = writeTimesOf(object);
  const quietTime =
    groupKind(object) === 'HorizontalPodAutoscaler.autoscaling'
      ? AUTOSCALER_STATUS_GRACE_MS
      : STATUS_GRACE_MS;
  const remaining = written.spec + TIME_STEP_MS + quietTime - now;
  if (remaining <= 0 || written.status > written.spec) return undefined;
  if (observedGenerationOf(object) !== undefined || datedConditions(object).length > 0) return undefined;
  return {
    ...waiting('its spec has just changed, and its status may be about the old one'),
    recheckIn: remaining,
  };
}
