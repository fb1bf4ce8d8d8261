// Describes an Instance for its page: its conditions, its objects, and what can be done next. It is pure.
import { adviceFor, fixSchedules, putBack } from '../../../engine/api/explain/advice.ts';
import { type Condition, hasNewSpec, isFinished } from '../../../engine/api/kplan-objects.ts';
import { keyOf } from '../../../engine/api/kube-object.ts';
import type { Instance, InstanceSnapshot, ObjectHealth } from '../../../engine/index.ts';
import { counted } from '../../../engine/util/counted.ts';
import type { AdviceView, ConditionView, InstanceView, ObjectView } from '../../api/views.ts';
import { adviceViews, type ServerContext } from '../context.ts';

type Wording = [title: string, tone: ConditionView['tone']];

/** Each is by a condition's type and status, or for Ready by its reason. */
const WORDINGS: Record<string, Wording> = {
  'Ready/RolledOut': ['The spec is rolled out', 'good'],
  'Ready/PlanOwed': ['The rollout is not complete yet', 'busy'],
  'Ready/Waiting': ['The rollout is waiting', 'busy'],
  'Ready/Deleting': ['The Instance is being deleted', 'busy'],
  'Ready/Unhealthy': ['Some objects are not healthy', 'bad'],
  'Ready/InvalidSpec': ['The spec was refused', 'bad'],
  'Ready/PlanFailed': ['The rollout has failed', 'bad'],
  'Ready/CheckFailed': ['A check has failed', 'bad'],
  'Drifted/True': ['Objects have drifted', 'bad'],
  'Drifted/False': ['Nothing has drifted', 'good'],
  'Scheduled/True': ['The schedules are valid', 'good'],
  'Scheduled/False': ['A schedule is not valid', 'bad'],
  'TriggersActive/True': ['The triggers are active', 'good'],
  'TriggersActive/False': ['A trigger cannot fire', 'bad'],
};

function conditionView(
  { type, status, reason, message, lastTransitionTime }: Condition,
  isOutdated: boolean,
): ConditionView {
  const [title, tone]: Wording =
    type === 'Ready' && isOutdated
      ? ['The spec has changed, and no executor has read it yet', 'busy']
      : (WORDINGS[`${type}/${type === 'Ready' ? reason : status}`] ?? [`${type} is ${status}`, 'unknown']);
  const about = type === 'Ready' && isOutdated ? `Before the change: ${message}` : message;
  return { type, title, tone, message: about, since: lastTransitionTime };
}

/** Reconciling and Stalled only repeat Ready for other tools. */
export function conditionsOf(instance: Instance): ConditionView[] {
  const isOutdated = hasNewSpec(instance) && !instance.status?.deleting;
  return (instance.status?.conditions ?? [])
    .filter(({ type }) => type !== 'Reconciling' && type !== 'Stalled')
    .sort((a, b) => Number(b.type === 'Ready') - Number(a.type === 'Ready'))
    .map((condition) => conditionView(condition, isOutdated));
}

export function objectViewOf(object: ObjectHealth): ObjectView {
  const { kind, name, namespace, verdict, reason, role, node, restarts, pods } = object;
  return {
    key: keyOf(object),
    kind,
    name,
    namespace,
    health: verdict,
    reason,
    roles: role ? [role] : [],
    facts: [...(restarts ? [counted(restarts, 'restart')] : []), ...(node ? [`on ${node}`] : [])],
    pods: pods.map(objectViewOf),
  };
}

/** `isServed` says that a controller or a command works on the Instance. */
export function adviceOf(
  { instance, runs }: InstanceSnapshot,
  isServed: boolean,
  context: ServerContext,
): AdviceView[] {
  const { activeRun, failedRun, conditions = [] } = instance.status ?? {};
  const run = runs.find(({ metadata }) => metadata.name === (activeRun ?? failedRun)) ?? runs[0];
  const has = (type: string, status: string): boolean =>
    conditions.some((each) => each.type === type && each.status === status);
  return adviceViews(
    [
      ...(has('Scheduled', 'False') ? [fixSchedules(instance.metadata)] : []),
      ...(has('Drifted', 'True') ? [putBack(instance.metadata)] : []),
      ...adviceFor(instance, run, isServed),
    ],
    context,
  );
}

/** Whether there is a rollout or a run that has not ended. A failed rollout has ended. */
export function hasWork({ instance, runs }: InstanceSnapshot): boolean {
  const { owed = [], failedRun } = instance.status ?? {};
  return (
    (owed.length > 0 && !failedRun) ||
    hasNewSpec(instance) ||
    runs.some(({ status }) => !isFinished(status?.state))
  );
}

export function actionsOf(snapshot: InstanceSnapshot, isServed: boolean): InstanceView['actions'] {
  const { instance } = snapshot;
  const { previous, replaced, owed = [], failedRun, specError } = instance.status ?? {};
  if (instance.metadata.deletionTimestamp) return [];
  const isRolledOut = owed.length === 0 && !specError && !hasNewSpec(instance);
  return [
    'trigger',
    'update',
    ...((isRolledOut ? replaced : previous) ? (['rollback'] as const) : []),
    ...(failedRun || (hasWork(snapshot) && !isServed) ? (['resume'] as const) : []),
  ];
}
