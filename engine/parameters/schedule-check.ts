// Checks a schedule against its package, so that a mistake shows long before the schedule is due.
import type { Instance, Schedule } from '../api/kplan-objects.ts';
import { Limits } from '../api/limits.ts';
import { requestablePlan } from '../package/calls/internal-plans.ts';
import type { Package } from '../package/package.ts';
import { assertStorable, resolveParameters } from '../package/parameters/parameters.ts';
import { checkedSource } from './value-from.ts';
import { own } from '../template/data.ts';
import { InputError } from '../util/errors.ts';

/** Says why the schedule's runs would be refused. Values in Secrets and ConfigMaps are not read. */
export function scheduleProblem({ plan, args = {} }: Schedule, pkg: Package): string | undefined {
  try {
    const declarations = requestablePlan(pkg, plan).parameters ?? [];
    const referred = new Set(
      declarations
        .filter((each) => checkedSource(each, own(args, each.name) ?? null))
        .map(({ name }) => name),
    );
    const plain = declarations.filter(({ name }) => !referred.has(name));
    const given = Object.fromEntries(Object.entries(args).filter(([name]) => !referred.has(name)));
    assertStorable(plain, resolveParameters(plain, given), Limits.argumentBytes);
    return undefined;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return `the schedule of ${plan}: ${error.message.replaceAll('\n', '; ')}`;
  }
}

/** Refuses a move to a package that cannot run one of the Instance's schedules. */
export function assertSchedulesFit(instance: Instance, pkg: Package): void {
  const problems = scheduleProblems(instance, pkg);
  if (problems.length === 0) return;
  const { name, namespace } = instance.metadata;
  const advice = `Change spec.schedules first, with kplan schedule set or remove. To see them: kplan schedule list --instance ${name} -n ${namespace}`;
  throw new InputError([...problems, advice].join('\n'));
}

/** Checks the Instance's own schedules. The package's were checked when the spec was accepted. */
export function scheduleProblems({ spec }: Instance, pkg: Package): string[] {
  return (spec.schedules ?? [])
    .filter(({ cron }) => cron.trim() !== '')
    .flatMap((schedule) => scheduleProblem(schedule, pkg) ?? []);
}
