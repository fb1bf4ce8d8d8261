import type { WaitTask } from '../../../schemas/generated/operator.ts';
import { nameOf, type KubeObject } from '../../api/kube-object.ts';
import { troubleIn } from '../../health/convention/convention.ts';
import { isCoreKind } from '../../health/judge.ts';
import { holdsYet } from '../../health/object-expression.ts';
import { doubtAbout } from '../../health/status-expression.ts';
import { prefixed, type Trouble } from '../../health/trouble.ts';
import { because, failed, healthy, waiting, type Verdict } from '../../health/verdict.ts';
import type { View } from '../../kube/view.ts';
import { assess } from '../../objects/assess.ts';
import { ifReadable } from '../../objects/gather-evidence.ts';
import type { JsonObject } from '../../util/json.ts';
import type { TaskContext } from '../task.ts';
import { countsObjects } from './counts-objects.ts';

/** What a Wait found on one look. */
export interface Sighting {
  /** Such as `Kafka events`, or `Pod with labels app=web`. */
  subject: string;
  bySelector: boolean;
  objects: KubeObject[];
  /** `object` and `objects`, for expressions. */
  names: JsonObject;
}

interface Surroundings {
  view: View;
  context: TaskContext;
}

/** Unlike a verdict on one object, its reason names what it is about. */
export async function judgeSighting(
  sighting: Sighting,
  { until, failWhen }: WaitTask['spec'],
  around: Surroundings,
): Promise<Verdict> {
  const { subject, bySelector, objects, names } = sighting;
  // `objects.all(...)` holds for an empty list, so only an expression that counts is asked about one.
  if (objects.length === 0 && !(bySelector && until !== undefined && countsObjects(until))) {
    return waiting(bySelector ? `there is no ${subject} yet` : `${subject} does not exist yet`);
  }
  // A status that is about an earlier spec proves neither success nor failure.
  const ask = (expression: string): { holds: boolean; missing?: string } => {
    const { view, context } = around;
    const doubt = objects.map((object) => doubtAbout(object, expression, view.now())).find(Boolean);
    if (!doubt) return holdsYet(expression, context.scope, names);
    if (doubt.recheckIn !== undefined) view.expireIn?.(doubt.recheckIn);
    return { holds: false, missing: doubt.reason };
  };

  if (failWhen !== undefined && ask(failWhen).holds) {
    return failed(
      because(`${subject}: ${failWhen.trim()} is true`, (await trouble(sighting, around))?.reason),
    );
  }
  if (until === undefined) return judgeHealth(sighting, around);
  const { holds, missing } = ask(until);
  if (holds) return healthy(`${subject}: the condition holds`);
  const cause = await trouble(sighting, around);
  // What is wrong with the object says more than the expression does.
  if (cause) return { state: 'waiting', ...prefixed(`${subject}: `, cause) };
  return waiting(because(`${subject}: waiting until ${until.trim()}`, missing));
}

async function judgeHealth(
  { subject, bySelector, objects }: Sighting,
  around: Surroundings,
): Promise<Verdict> {
  const { view, context } = around;
  const rules = { healthRules: context.package.operator.health ?? [], scope: context.scope };
  const verdicts: Verdict[] = [];
  for (const object of objects) {
    const explain = verdicts.every(({ state }) => state === 'healthy');
    const { state, reason, problem, warning } = await assess(object, view, { rules, explain });
    const verdict = {
      state,
      problem,
      reason: `${nameOf(object)}: ${reason}`,
      warning: warning && `${nameOf(object)}: ${warning}`,
    };
    if (state === 'failed') return verdict;
    verdicts.push(verdict);
  }
  const telling = verdicts.find(({ state }) => state === 'waiting') ?? (bySelector ? undefined : verdicts[0]);
  const warning = verdicts.find((verdict) => verdict.warning)?.warning;
  return telling ?? { ...healthy(`${subject}: ${objects.length} found`), warning };
}

/** What is wrong with the first object that has something wrong with it. */
async function trouble(
  { objects, bySelector }: Sighting,
  { view }: Surroundings,
): Promise<Trouble | undefined> {
  for (const object of objects) {
    const verdict = isCoreKind(object) ? await ifReadable(assess(object, view)) : undefined;
    const reason = verdict ? verdict.state !== 'healthy' && verdict.reason : troubleIn(object);
    if (reason)
      return prefixed(bySelector ? `${object.metadata.name}: ` : '', { reason, problem: verdict?.problem });
  }
  return undefined;
}
