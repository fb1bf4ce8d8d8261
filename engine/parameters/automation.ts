// Works out what a package leaves to the controller: its schedules, rendered with the values, its triggers and its roles.
import type { Instance, Rollout, Schedule } from '../api/kplan-objects.ts';
import type { Package } from '../package/package.ts';
import { mayHaveRoles, possibleTriggers } from '../package/triggers/possible.ts';
import type { Scope } from '../template/scope.ts';
import { InputError } from '../util/errors.ts';
import { type JsonObject, sameJson } from '../util/json.ts';
import { scheduleProblem } from './schedule-check.ts';

/** These fields of a rollout let the controller and the listings do without the package. */
export type Automation = Pick<Rollout, 'schedules' | 'triggers' | 'hasRoles'>;

type Declared = NonNullable<Package['operator']['schedules']>[number];

/** Returns undefined if the schedule is switched off. */
function renderSchedule(
  { plan, cron, timeZone, args }: Declared,
  pkg: Package,
  scope: Scope,
): Schedule | undefined {
  const text = (field: string, template = ''): string => {
    const value = pkg.templates.renderValue(template, scope) ?? '';
    if (typeof value === 'string') return value.trim();
    throw new InputError(`${field} must be text, not ${JSON.stringify(value)}`);
  };
  try {
    const times = text('cron', cron);
    if (times === '') return undefined;
    const values = args && (pkg.templates.renderValue(args as JsonObject, scope) as JsonObject);
    // A parameter that is not set leaves the argument to its default.
    const given = Object.entries(values ?? {}).filter(([, value]) => value !== null);
    return {
      plan,
      cron: times,
      timeZone: text('timeZone', timeZone) || undefined,
      args: given.length > 0 ? Object.fromEntries(given) : undefined,
    };
  } catch (error) {
    throw error instanceof InputError ? new InputError(`the schedule of ${plan}: ${error.message}`) : error;
  }
}

async function renderSchedules(pkg: Package, scope: Scope): Promise<Schedule[] | undefined> {
  const schedules = (pkg.operator.schedules ?? []).flatMap((each) => renderSchedule(each, pkg, scope) ?? []);
  if (schedules.length === 0) return undefined;
  const { assertUsableTimes } = await import('../package/schedules/cron.ts');
  for (const schedule of schedules) {
    assertUsableTimes(schedule);
    const problem = scheduleProblem(schedule, pkg);
    if (problem) throw new InputError(problem);
  }
  return schedules.filter((each, index) => schedules.findIndex((other) => sameJson(each, other)) === index);
}

/** Throws InputError if the values make a schedule that cannot run. */
export async function automationOf(pkg: Package, scope: Scope): Promise<Automation> {
  const triggers = possibleTriggers(pkg, () => scope);
  return {
    schedules: await renderSchedules(pkg, scope),
    triggers: triggers.length > 0 ? triggers.map(({ name }) => name) : undefined,
    hasRoles: mayHaveRoles(pkg, scope) || undefined,
  };
}

function timesOf(schedules: readonly Schedule[]): string {
  const describe = ({ cron, timeZone = 'UTC', args }: Schedule): string =>
    `"${cron}" (${timeZone})${args ? ` with ${JSON.stringify(args)}` : ''}`;
  return schedules.map(describe).join(', ') || 'none';
}

/** Says how a change alters the package's schedules, which no object's diff shows. */
export function scheduleChanges({ spec, status }: Instance, automation: Automation | undefined): string[] {
  if (!automation) return [];
  const [before = [], after = []] = [status?.target?.schedules, automation.schedules];
  return [...new Set([...before, ...after].map(({ plan }) => plan))].flatMap((plan) => {
    const [from, to] = [before, after].map((all) => timesOf(all.filter((each) => each.plan === plan)));
    if (from === to) return [];
    const change = `the package's schedule of ${plan}: ${status?.target ? `${from} becomes ` : ''}${to}`;
    const isReplaced = spec.schedules?.some((each) => each.plan === plan);
    return isReplaced ? `${change}, but the Instance's own entry replaces it` : change;
  });
}
