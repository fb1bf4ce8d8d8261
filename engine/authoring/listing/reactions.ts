// Lists a package's triggers, schedules, roles and variables as rows.
import type { Package, Trigger } from '../../package/package.ts';
import type { JsonObject } from '../../util/json.ts';
import { type Cell, code, literal, sentence, type Table } from './cells.ts';

function callOf({ plan, args = {} }: { plan: string; args?: JsonObject }): Cell {
  return code([plan, ...Object.entries(args).map(([name, value]) => `${name}=${literal(value)}`)].join(' '));
}

function subjectOf({ watch, probe }: Trigger): Cell {
  if (probe) return code(probe.command.join(' '));
  const { kind = '', name, selector = {} } = watch ?? {};
  const labels =
    typeof selector === 'string' ? [selector] : Object.entries(selector).map((pair) => pair.join('='));
  return code(`${kind} ${name ?? labels.join(',')}`);
}

function describe({ description, enabled, probe, for: duration, preempt, cooldown }: Trigger): string {
  return [
    sentence(description),
    enabled && `Only while ${enabled.trim()}.`,
    probe && `A probe${probe.every ? `, every ${probe.every}` : ''}.`,
    duration && `Must hold for ${duration}.`,
    preempt && 'Preempts other runs.',
    cooldown && `Cooldown: ${cooldown}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function triggerTable({ operator: { triggers = [] } }: Package): Table {
  return {
    headings: ['Name', 'Looks at', 'When', 'Runs', 'Description'],
    rows: triggers.map((each) => [
      code(each.name),
      subjectOf(each),
      code(each.when),
      callOf(each),
      describe(each),
    ]),
  };
}

export function scheduleTable({ operator: { schedules = [] } }: Package): Table {
  return {
    headings: ['Runs', 'Cron', 'Time zone'],
    rows: schedules.map((each) => [
      callOf(each),
      each.cron ? code(each.cron) : 'off',
      each.timeZone ?? 'UTC',
    ]),
  };
}

export function roleTable({ operator: { roles = [] } }: Package): Table {
  return {
    headings: ['StatefulSet', 'Role of each pod'],
    rows: roles.map(({ statefulSet, role }) => [code(statefulSet), code(role)]),
  };
}

export function variableTable({ operator: { variables = {} } }: Package): Table {
  return {
    headings: ['Name', 'Value'],
    rows: Object.entries(variables).map(([name, expression]) => [code(name), code(expression)]),
  };
}
