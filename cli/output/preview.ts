// This module draws what a change would do, for `kplan diff` and --dry-run.
import { nameOf } from '../../engine/api/kube-object.ts';
import { toYaml } from '../../engine/entry-points/yaml.ts';
import type { Diff } from '../../engine/index.ts';
import type { Json } from '../../engine/util/json.ts';
import { diffLines } from './diff.ts';
import { type Line, styled } from './line.ts';

type ObjectChange = Diff['objects'][number];

const ACTIONS = ['create', 'change', 'delete', 'prune'] as const;

function valueText(value: Json | undefined): string {
  return value === undefined || value === null ? '(not set)' : JSON.stringify(value);
}

function specLines({ operatorVersion, parameters }: Diff): Line[] {
  const { before, after } = operatorVersion ?? {};
  return [
    ...(before ? [[`version: ${before} → ${after}`]] : []),
    ...parameters.map(({ name, secret, ...values }) => [
      `parameter ${name}: ${secret ? 'changed (secret)' : `${valueText(values.before)} → ${valueText(values.after)}`}`,
    ]),
  ];
}

function objectLines(change: ObjectChange, home: string): Line[] {
  const { action, namespace = home, before, after, refused, unchecked } = change;
  const where = namespace === home ? '' : ` in namespace ${namespace}`;
  return [
    [],
    [styled('bold', `${action} ${nameOf(change)}${where}`)],
    ...(refused ? [[styled('red', `would be refused: ${refused}`)]] : []),
    ...(unchecked ? [[styled('yellow', `not checked by the server: ${unchecked}`)]] : []),
    ...diffLines(before ? toYaml(before) : '', after ? toYaml(after) : ''),
  ];
}

function actionLines(heading: string, actions: Diff['actions']): Line[] {
  const lines = actions.map(({ task, description }) => [
    `  ${description}`,
    styled('dim', ` (task ${task})`),
  ]);
  return lines.length > 0 ? [[], [styled('bold', heading)], ...lines] : [];
}

function tally({ objects }: Diff): string {
  const counts = [
    ...ACTIONS.map(
      (action) => [objects.filter((each) => each.action === action).length, `to ${action}`] as const,
    ),
    [objects.filter(({ refused }) => refused).length, 'refused'] as const,
  ];
  const parts = counts.filter(([count]) => count > 0).map(([count, what]) => `${count} ${what}`);
  return parts.length > 0 ? `Objects: ${parts.join(', ')}.` : 'No object would change.';
}

export function previewLines(preview: Diff, namespace: string): Line[] {
  const { instance, plans, objects, actions, staying } = preview;
  if (plans.length === 0 && objects.length === 0) return [[`No changes to ${instance}: no plan would run.`]];
  const heading =
    plans.length > 0
      ? `Plans that would run on ${instance}: ${plans.join(', ')}`
      : `The objects of ${instance} have drifted from its spec. This would put them back:`;
  return [
    [styled('bold', heading)],
    ...specLines(preview),
    ...objects.flatMap((change) => objectLines(change, namespace)),
    ...(staying.length > 0 ? [[], ...staying.map((text) => [text])] : []),
    ...actionLines(
      'The plans would also:',
      actions.filter(({ certain }) => certain),
    ),
    ...actionLines(
      'Depending on what their tasks find, they may:',
      actions.filter(({ certain }) => !certain),
    ),
    [],
    [tally(preview)],
  ];
}
