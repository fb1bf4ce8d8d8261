// This module decides whether a Wait is done, has failed or must keep waiting.
import type { WaitTask } from '../../../schemas/generated/operator.ts';
import { nameOf } from '../../api/kube-object.ts';
import { troubleIn } from '../../health/convention/convention.ts';
import { isCoreKind } from '../../health/judge.ts';
import { holdsYet } from '../../health/rules/object-expression.ts';
import { doubtAbout } from '../../health/rules/status-expression.ts';
import { prefixed, type Trouble } from '../../health/trouble.ts';
import { because, failed, healthy, waiting, type Verdict } from '../../health/verdict.ts';
import type { View } from '../../kube/view.ts';
import { assess } from '../../objects/observing/assess.ts';
import { ifReadable } from '../../objects/observing/gather-evidence.ts';
import type { Found } from '../common/target.ts';
import type { TaskContext } from '../task.ts';
import { countsObjects } from './counts-objects.ts';

interface Observer {
  view: View;
  context: TaskContext;
}

/** Returns the Wait's verdict. Unlike a verdict on one object, its reason includes the object's name. */
export async function judgeFound(
  found: Found,
  { until, failWhen }: WaitTask['spec'],
  observer: Observer,
): Promise<Verdict> {
  const { subject, bySelector, objects, names } = found;
  const { variables } = observer.context.scope;
  // `objects.all(...)` is true for an empty list, so only an expression that counts is evaluated with no objects.
  if (objects.length === 0 && !(bySelector && until !== undefined && countsObjects(until, variables))) {
    return waiting(bySelector ? `there is no ${subject} yet` : `${subject} does not exist yet`);
  }
  // A status that is about an earlier spec proves neither success nor failure.
  const ask = (expression: string): { holds: boolean; missing?: string } => {
    const { view, context } = observer;
    const doubt = objects
      .map((object) => doubtAbout(object, expression, view.now(), variables))
      .find(Boolean);
    if (!doubt) return holdsYet(expression, context.scope, names);
    if (doubt.recheckIn !== undefined) view.expireIn?.(doubt.recheckIn);
    return { holds: false, missing: doubt.reason };
  };

  if (failWhen !== undefined && ask(failWhen).holds) {
    return failed(
      because(`${subject}: ${failWhen.trim()} is true`, (await trouble(found, observer))?.reason),
    );
  }
  if (until === undefined) return judgeHealth(found, observer);
  const { holds, missing } = ask(until);
  if (holds) return healthy(`${subject}: the condition holds`);
  const cause = await trouble(found, observer);
  // The object's own problem tells the user more than the expression does.
  if (cause) return { state: 'waiting', ...prefixed(`${subject}: `, cause) };
  return waiting(because(`${subject}: waiting until ${until.trim()}`, missing));
}

async function judgeHealth({ subject, bySelector, objects }: Found, observer: Observer): Promise<Verdict> {
  const { view, context } = observer;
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
  const decisive =
    verdicts.find(({ state }) => state === 'waiting') ?? (bySelector ? undefined : verdicts[0]);
  const warning = verdicts.find((verdict) => verdict.warning)?.warning;
  return decisive ?? { ...healthy(`${subject}: ${objects.length} found`), warning };
}

/** Returns the problem of the first object that has one. */
async function trouble({ objects, bySelector }: Found, { view }: Observer): Promise<Trouble | undefined> {
  for (const object of objects) {
    const verdict = isCoreKind(object) ? await ifReadable(assess(object, view)) : undefined;
    const reason = verdict ? verdict.state !== 'healthy' && verdict.reason : troubleIn(object);
    if (reason)
      return prefixed(bySelector ? `${object.metadata.name}: ` : '', { reason, problem: verdict?.problem });
  }
  return undefined;
}
