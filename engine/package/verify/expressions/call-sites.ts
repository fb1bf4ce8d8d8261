// This module lists the templates in the arguments of calls, and follows a use through the steps that call its plan.
import { textsIn } from '../../../tasks/definitions/spec-texts.ts';
import type { Path } from '../../../template/data.ts';
import { type Call, callsOfTask } from '../../calls/call-graph.ts';
import { allSteps, stepsOfPlan } from '../../outline.ts';
import { secretNamesOf } from '../../parameters/parameters.ts';
import type { Verification } from '../context.ts';
import { orderOf, type Use, useOf, usesOf } from './uses.ts';

interface ArgumentText {
  path: Path;
  text: string;
  uses: Use[];
  takesSecrets: boolean;
}

export function argumentTexts(verification: Verification): ArgumentText[] {
  const { operator } = verification.pkg;
  const textsOf = ({ plan, args = {}, path }: Call, uses: Use[]): ArgumentText[] => {
    const secrets = secretNamesOf(operator.plans[plan]?.parameters);
    return Object.entries(args).flatMap(([name, value]) =>
      textsIn(value, [...path, 'args', name]).map((text) => ({
        ...text,
        uses,
        takesSecrets: secrets.includes(name),
      })),
    );
  };
  return [
    ...allSteps(operator).flatMap((placed) => {
      const { plan, args } = placed.step;
      return plan === undefined
        ? []
        : textsOf({ plan, args, path: placed.path }, [useOf(verification, placed, 0)]);
    }),
    ...operator.tasks.flatMap((task) =>
      callsOfTask(operator, task).flatMap((call) => textsOf(call, usesOf(verification, task))),
    ),
  ];
}

/** Whether a run of the plan, with the plans that it calls, reaches one of `first` with none of `then` after it. */
export function lacksFollowUp(verification: Verification, name: string, first: Use[], then: Use[]): boolean {
  const { plans } = verification.pkg.operator;
  const usesIn = (planName: string, uses: Use[], holds: (called: string) => boolean): Use[] => {
    const plan = plans[planName];
    const calls = (plan ? stepsOfPlan(planName, plan) : []).filter(
      ({ step }) => step.plan !== undefined && holds(step.plan),
    );
    return [
      ...uses.filter((use) => use.plan === planName),
      ...calls.map((step) => useOf(verification, step, 0)),
    ].filter(({ undoes }) => !undoes);
  };
  const follows = (called: string): boolean => usesIn(called, then, follows).length > 0;
  const lacks = (called: string): boolean => {
    const plan = plans[called];
    const open = usesIn(called, first, lacks);
    const isAfter = (later: Use): boolean =>
      open.some((use) => plan && orderOf(plan, use, later) === 'earlier');
    return open.length > 0 && !usesIn(called, then, follows).some(isAfter);
  };
  return lacks(name);
}
