// Judges a kind that has no rule, by the conventions that most controllers follow.
import type { KubeObject } from '../../api/kube-object.ts';
import { isJsonObject } from '../../util/json.ts';
import { isBehind } from '../status/freshness.ts';
import { UNOBSERVED } from '../status/generation.ts';
import { hasStatus, statusPartsOf } from '../status/status-parts.ts';
import { summariseStatus } from '../status/status-summary.ts';
import { because, EXISTS, failed, healthy, waiting, type Verdict } from '../verdict.ts';
import { conditionSigns } from './condition-signs.ts';
import { countSigns } from './count-signs.ts';
import { fieldSigns } from './field-signs.ts';
import type { Sign } from './sign.ts';

const MOST_SIGNS_SHOWN = 3;

export const NO_STATUS = 'has no status yet: is its controller running?';

/** One bad sign outweighs any good one, and the absence of bad signs is no proof. */
export function judgeByConvention(object: KubeObject, needsStatus: boolean): Verdict {
  if (!hasStatus(object)) {
    if (!needsStatus) return EXISTS;
    return waiting(`${NO_STATUS} If it never gets one, add ${ruleToAdd(object, "'true'")}`);
  }
  const signs = signsOf(object);
  const trouble = describeTrouble(object, signs);
  // A controller that fails before it has dealt with a spec says why, but leaves the generation behind.
  if (isBehind(object)) return waiting(because(UNOBSERVED.reason, trouble));
  const has = (says: Sign['says']): boolean => signs.some((sign) => sign.says === says);
  if (trouble) return has('fatal') ? failed(trouble) : waiting(trouble);
  if (has('good') || (has('hint') && !has('unclear'))) return healthy('ready');
  const reason =
    `its status shows neither health nor trouble: ${summariseStatus(object)}. ` +
    `Add ${ruleToAdd(object, 'CEL')}, where 'true' accepts that it exists`;
  return { ...waiting(reason), unproven: true };
}

/** Describes what the status says is wrong. Returns undefined if it reports no problem. */
export function troubleIn(object: KubeObject): string | undefined {
  return describeTrouble(object, signsOf(object));
}

function signsOf(object: KubeObject): Sign[] {
  return statusPartsOf(object).flatMap((part) => [
    ...conditionSigns(part, object.metadata.generation ?? 0),
    ...fieldSigns(part, object.kind),
    ...countSigns(part, object.spec),
  ]);
}

function describeTrouble({ status }: KubeObject, signs: Sign[]): string | undefined {
  const fatal = signs.filter(({ says }) => says === 'fatal');
  const bad = fatal.length > 0 ? fatal : signs.filter(({ says }) => says === 'bad');
  if (bad.length === 0) return undefined;
  const text = bad
    .slice(0, MOST_SIGNS_SHOWN)
    .map((sign) => sign.text)
    .join('; ');
  const message = isJsonObject(status) ? (status.message ?? status.reason ?? status.phaseReason) : undefined;
  return typeof message === 'string' && !text.includes(message) ? because(text, message.trim()) : text;
}

function ruleToAdd({ apiVersion, kind }: KubeObject, healthy: string): string {
  return `health: [{apiVersion: ${apiVersion}, kind: ${kind}, healthy: ${healthy}}] to operator.yaml`;
}
