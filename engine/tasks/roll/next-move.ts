// This module decides what a Roll does next. It is pure, and looks only at the observed state.
import type { Pod, StatefulSet } from '../../health/built-in-kinds.ts';
import { conditionsOf } from '../../health/status/conditions.ts';
import { isObserved } from '../../health/status/generation.ts';
import { availabilityLag } from '../../health/kinds/stateful-set.ts';
import {
  isOutdated,
  membersOf,
  partitionOf,
  positionOf,
  updatesOnDelete,
  type Members,
} from '../../health/kinds/stateful-set-pods.ts';
import { waitForNewContainers } from '../../health/pods/new-containers.ts';
import { isReady } from '../../health/pods/pod-trouble.ts';
import type { Trouble } from '../../health/trouble.ts';
import { marksOf, type Mark } from './marks.ts';

/** This is all that the decision is based on. */
export interface RollState {
  set: StatefulSet;
  pods: Pod[];
  /** The UIDs of the pods to replace even if they are up to date, for `all` or `needsRestart`. */
  originals: readonly string[];
  execution: string;
  now: number;
}

/** A move is one action of a Roll. */
export type Move =
  | { kind: 'done' }
  /** With `timed`, the wait can end without a change to any object, so a watch is not enough. */
  | { kind: 'wait'; timed?: boolean; recheckIn?: number; trouble?: Trouble }
  /** All pods are healthy. The first candidate whose `last` command says no is replaced next. */
  | { kind: 'choose'; candidates: Pod[] }
  /** This pod was chosen earlier and all others are still healthy, so `before` runs and the pod is evicted. */
  | { kind: 'evict'; pod: Pod }
  | { kind: 'delete-broken'; pod: Pod }
  | { kind: 'after'; pod: Pod };

/** A running pod is often unready for a moment, as in an election. It is broken only after this long. */
const BROKEN_AFTER_MS = 15_000;

const WAIT: Move = { kind: 'wait' };
const WAIT_A_WHILE: Move = { kind: 'wait', timed: true };

interface Survey extends Members {
  state: RollState;
  due: Pod[];
  /** Marks whose pod is gone, each with its successor if that exists. */
  replaced: { mark: Mark; successor?: Pod }[];
  /** The pod that this execution chose, and has not evicted yet. */
  chosen?: Pod;
}

/** Returns what a Roll does next. */
export function nextMove(state: RollState): Move {
  const { set } = state;
  if (set.metadata.deletionTimestamp || !isObserved(set)) return WAIT;
  const survey = surveyOf(state);
  if ([...survey.present, ...survey.surplus].some((pod) => pod.metadata.deletionTimestamp)) return WAIT;
  // Pods that become unready while a healthy pod is being replaced are probably affected by that, and not broken.
  const away = survey.replaced.find(({ mark }) => mark.execution === state.execution);
  if (away) return away.successor && isReady(away.successor) ? proofOf(away.successor, state) : WAIT;
  return repairMove(survey) ?? afterMove(survey) ?? healthyMove(survey);
}

/** Returns the pods that must still be replaced, lowest ordinal first. */
export function duePods({ set, pods, originals }: Pick<RollState, 'set' | 'pods' | 'originals'>): Pod[] {
  // Below a partition a pod would only come back with the same old revision.
  const first = updatesOnDelete(set) ? 0 : partitionOf(set);
  return membersOf(set, pods).present.filter(
    (pod) =>
      originals.includes(pod.metadata.uid ?? '') || (isOutdated(pod, set) && positionOf(pod, set) >= first),
  );
}

/** Returns the pods that are not due. */
export function otherPods(state: RollState): Pod[] {
  const due = duePods(state);
  return membersOf(state.set, state.pods).present.filter((pod) => !due.includes(pod));
}

/** Returns the marks, without those of pods that were scaled away. */
export function liveMarks(set: StatefulSet): Mark[] {
  return marksOf(set).filter(({ name }) => {
    const position = positionOf({ metadata: { name } }, set);
    return position >= 0 && position < (set.spec.replicas ?? 1);
  });
}

function surveyOf(state: RollState): Survey {
  const members = membersOf(state.set, state.pods);
  const marked = liveMarks(state.set).map((mark) => ({
    mark,
    successor: members.present.find((pod) => pod.metadata.name === mark.name),
  }));
  const due = duePods(state);
  const unreplaced = marked.filter(({ mark, successor }) => successor?.metadata.uid === mark.uid);
  const chosen = unreplaced.find(({ mark }) => mark.execution === state.execution)?.successor;
  return {
    ...members,
    state,
    due,
    replaced: marked.filter((entry) => !unreplaced.includes(entry)),
    chosen: chosen && due.includes(chosen) ? chosen : undefined,
  };
}

function repairMove({ state, present, surplus, missing, due, chosen }: Survey): Move | undefined {
  // `before` may itself make the chosen pod unready, by draining it.
  const suspects = due.filter((pod) => !isReady(pod) && !(pod === chosen && runsAllContainers(pod)));
  if (suspects.length === 0) return undefined;
  // Under OrderedReady no pod is created or removed while a lower one is unready, so waiting for that would never end.
  const ordered = state.set.spec.podManagementPolicy !== 'Parallel';
  if (!ordered && surplus.length > 0) return WAIT;
  const isLongUnready = (pod: Pod): boolean => state.now - unreadySince(pod) >= BROKEN_AFTER_MS;
  const fresh = present.filter((pod) => !due.includes(pod) && !isReady(pod));
  if (!fresh.every(isLongUnready)) return WAIT_A_WHILE;
  // While the new revision cannot run, or a pod is missing, only pods that are down anyway may be deleted.
  const blocked = (pod: Pod): boolean =>
    missing !== undefined &&
    (!ordered || positionOf(pod, state.set) > positionOf({ metadata: { name: missing } }, state.set));
  const mayLoseRunning = fresh.every(runsAllContainers);
  const pod = suspects.find(
    (each) => !blocked(each) && (!runsAllContainers(each) || (mayLoseRunning && isLongUnready(each))),
  );
  return pod ? { kind: 'delete-broken', pod } : WAIT_A_WHILE;
}

function afterMove({ state, replaced, due }: Survey): Move | undefined {
  // A new pod that is itself outdated may be the reason why `after` never passed, so it is replaced first.
  const pending = replaced.filter(({ successor }) => !successor || !due.includes(successor));
  if (pending.length === 0) return undefined;
  const pod = pending.find(({ successor }) => successor && isReady(successor))?.successor;
  return pod ? proofOf(pod, state) : WAIT;
}

/** A container with no probe is ready for a moment even if it crashes at once. */
function proofOf(pod: Pod, { now }: RollState): Move {
  const doubt = waitForNewContainers([pod], { now });
  return doubt
    ? { kind: 'wait', timed: true, recheckIn: doubt.recheckIn, trouble: doubt }
    : { kind: 'after', pod };
}

function healthyMove({ state, replicas, present, missing, surplus, due, replaced, chosen }: Survey): Move {
  if (missing !== undefined || surplus.length > 0) return WAIT;
  if (!present.every((pod) => pod === chosen || isReady(pod))) return WAIT;
  // Under RollingUpdate, Kubernetes replaces outdated pods itself. Evicting one too could stop two pods at once.
  const { set } = state;
  const controllerRolls = !updatesOnDelete(set) && duePods({ ...state, originals: [] }).length > 0;
  if (controllerRolls) return WAIT;
  if (chosen) return { kind: 'evict', pod: chosen };
  if (availabilityLag(set, replicas)) return WAIT;
  const unproven = replaced.find(({ successor }) => successor)?.successor;
  if (unproven) return { kind: 'choose', candidates: [unproven] };
  return due.length > 0 ? { kind: 'choose', candidates: due.toReversed() } : { kind: 'done' };
}

function runsAllContainers({ status }: Pod): boolean {
  const containers = status?.containerStatuses ?? [];
  return containers.length > 0 && containers.every(({ state }) => state?.running);
}

function unreadySince(pod: Pod): number {
  const ready = conditionsOf(pod).find(({ type }) => type === 'Ready');
  return Date.parse(ready?.lastTransitionTime ?? pod.metadata.creationTimestamp ?? '') || 0;
}
