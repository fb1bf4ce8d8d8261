// Writes what a fleet is going to do, and what became of each Instance.
import type { FleetItem, FleetMember } from '../../../engine/index.ts';
import { counted } from '../../../engine/util/counted.ts';
import { type Line, type Style, styled } from '../line.ts';
import { table } from '../table.ts';

type Items = readonly FleetItem[];

const MOST_NAMED = 8;

const STATES: Record<FleetItem['state'], { word: string; style: Style }> = {
  passed: { word: 'passed', style: 'green' },
  failed: { word: 'failed', style: 'red' },
  running: { word: 'running', style: 'cyan' },
  unfinished: { word: 'unfinished', style: 'yellow' },
  notBegun: { word: 'not begun', style: 'dim' },
  skipped: { word: 'skipped', style: 'dim' },
};

const ROLLBACKS: Record<NonNullable<FleetItem['rollback']>['state'], string> = {
  complete: 'It was rolled back',
  failed: 'Its rollback failed too',
  unfinished: 'Its rollback is not finished',
  notBegun: 'It was not rolled back',
};

export function placeOf({ namespace, instance }: FleetMember): string {
  return `${namespace}/${instance}`;
}

export function namesOf(members: readonly FleetMember[]): string {
  const more = members.length > MOST_NAMED ? `, and ${members.length - MOST_NAMED} more` : '';
  return `${members.slice(0, MOST_NAMED).map(placeOf).join(', ')}${more}`;
}

export function lastWaveOf(items: Items): number {
  return items.reduce((last, { wave = 0 }) => Math.max(last, wave), 0);
}

/** The Instances that are in no wave, with one line for each reason. */
export function leftOutLines(items: Items): Line[] {
  const groups = new Map<string, FleetItem[]>();
  for (const item of items) {
    if (item.state !== 'skipped' && item.state !== 'failed') continue;
    const reason = `${item.state === 'failed' ? 'Refused' : 'Skipped'}, because ${item.message}`;
    const group = groups.get(reason) ?? [];
    group.push(item);
    groups.set(reason, group);
  }
  return [...groups].map(([reason, group]) => [styled('yellow', reason), `: ${namesOf(group)}`]);
}

export function waveLines(items: Items): Line[] {
  const describe = (heading: string, group: FleetItem[]): Line[] => {
    const passed = group.filter(({ passedEarlier }) => passedEarlier).length;
    const note = passed > 0 ? ` (${passed} passed already)` : '';
    return group.length === 0
      ? []
      : [[`  ${heading}, ${counted(group.length, 'Instance')}${note}: ${namesOf(group)}`]];
  };
  const waves = Array.from({ length: lastWaveOf(items) }, (_, index) =>
    describe(
      `Wave ${index + 1}`,
      items.filter(({ wave }) => wave === index + 1),
    ),
  );
  const later = items.filter(({ wave, state }) => !wave && state === 'notBegun');
  return [...waves.flat(), ...describe('Beyond the last wave', later), ...leftOutLines(items)];
}

export function detailOf({ state, step, message, passedEarlier, rollback }: FleetItem): string {
  if (passedEarlier) return 'It had passed already.';
  if (state !== 'failed' && state !== 'unfinished') return message ?? '';
  const what = step
    ? `The ${step} ${state === 'failed' ? 'failed' : 'is not finished'}`
    : 'The request was refused';
  const sentence = (lead: string, cause?: string): string =>
    cause ? `${lead}: ${cause}${/[.?!]$/.test(cause) ? '' : '.'}` : `${lead}.`;
  return [
    sentence(what, message),
    ...(rollback ? [sentence(ROLLBACKS[rollback.state], rollback.message)] : []),
  ].join(' ');
}

export function resultLine(item: FleetItem): Line {
  const { word, style } = STATES[item.state];
  const detail = detailOf(item);
  return [`  ${placeOf(item)} `, styled(style, word), detail && `. ${detail}`];
}

/** Such as `3 passed, 1 failed, 6 not begun`. */
export function tallyOf(items: Items): string {
  return Object.entries(STATES)
    .map(([state, { word }]) => [items.filter((item) => item.state === state).length, state, word] as const)
    .filter(([count, state]) => count > 0 || ['passed', 'failed', 'notBegun'].includes(state))
    .map(([count, , word]) => `${count} ${word}`)
    .join(', ');
}

export function resultTable(items: Items): Line[] {
  return table(
    ['NAMESPACE', 'INSTANCE', 'WAVE', 'RESULT', 'DETAIL'],
    items.map((item) => [
      item.namespace,
      item.instance,
      String(item.wave ?? '-'),
      styled(STATES[item.state].style, STATES[item.state].word),
      detailOf(item),
    ]),
  );
}
