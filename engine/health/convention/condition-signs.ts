// Reads signs of health from conditions, whatever their names.
import { type Condition, describeCondition, readConditions } from '../status/conditions.ts';
import { conditionEntriesOf, type StatusPart } from '../status/status-parts.ts';
import type { Sign } from './sign.ts';
import { isFavourable, type Meaning, meaningOf, wordsOf } from './words.ts';

/**
 * Conditions with these words are not about the object's health, such as `LastBackupSucceeded` or
 * `UpdateAvailable`.
 */
const SIDE_MATTER =
  /^(?:last (?!reconcil|operation|async|apply)|retrieved )|\b(?:warnings?|deprecated|upgradeable)\b|\b(?:update|upgrade|version)s? available$/;

export function conditionSigns(part: StatusPart, generation: number): Sign[] {
  return latestOfEachType(readConditions(conditionEntriesOf(part))).flatMap((condition) => {
    let says = verdictOf(condition);
    // A good condition for an earlier spec proves nothing. A bad one may still be true, but it is not final.
    const behind = (condition.observedGeneration || generation) < generation;
    if (!says || (behind && says === 'good')) return [];
    if (says === 'fatal' && (behind || part.path)) says = 'bad';
    if (says === 'good' && part.path) says = 'hint';
    return { says, text: `${part.path && `${part.path}: `}${describeCondition(condition)}` };
  });
}

/** Some controllers add an entry for each change, at either end of the list. */
function latestOfEachType(conditions: Condition[]): Condition[] {
  const latest = new Map<string, Condition>();
  for (const condition of conditions) {
    const known = latest.get(condition.type)?.lastTransitionTime ?? '';
    if ((condition.lastTransitionTime ?? known) >= known) latest.set(condition.type, condition);
  }
  return [...latest.values()];
}

function verdictOf(condition: Condition): Sign['says'] | undefined {
  const { type, status, reason = '' } = condition;
  const holds = status === 'True';
  if (SIDE_MATTER.test(wordsOf(type).join(' '))) return undefined;
  if (type === 'Stalled') return holds ? 'fatal' : undefined;
  const meaning = meaningOf(type);
  if (meaning === undefined || meaning === 'running')
    return verdictByReason(condition, meaning === undefined);
  if (!isFavourable(meaning)) return reportsTrouble(condition, meaning) ? 'bad' : undefined;
  if (!holds) return isSwitchedOff(type, reason) ? undefined : 'bad';
  return meaning === 'good' ? 'good' : undefined;
}

function reportsTrouble({ type, status, reason = '' }: Condition, meaning: Meaning): boolean {
  if (meaning === 'denial') return status === 'False';
  if (type !== 'Progressing') return status === 'True';
  // As on a Deployment, Progressing stays true after the rollout, and only its reason tells how that went.
  return status === 'False' ? meaningOf(reason) === 'bad' : meaningOf(reason) !== 'good';
}

/**
 * Judges by the reason when the type has no meaning. `Active=False` and `Running=False` are normal for an idle
 * or finished object.
 */
function verdictByReason({ status, reason = '' }: Condition, mayProve: boolean): Sign['says'] | undefined {
  const why = meaningOf(reason);
  if (why === 'busy' || (why === 'bad' && !isNegated(reason))) return 'bad';
  return mayProve && status === 'True' && why === 'good' ? 'hint' : undefined;
}

/** An optional feature that is off: `BackupReady=False (Disabled)`, or `TLSEnabled=False`. */
function isSwitchedOff(type: string, reason: string): boolean {
  const words = wordsOf(type);
  const off = /\b(?:disabled|not (?:enabled|required|needed|applicable))$/.test(wordsOf(reason).join(' '));
  return words.length > 1 && (off || words.at(-1) === 'enabled');
}

/** A reason such as `ScalerNotActive` only repeats that its condition is false. */
function isNegated(reason: string): boolean {
  return /\b(?:not (?:active|running|enabled|configured))$/.test(wordsOf(reason).join(' '));
}
