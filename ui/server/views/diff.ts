// Turns the client's diff into lines. It is pure.
import { toYaml } from '../../../engine/entry-points/yaml.ts';
import type { Diff, PackageInfo } from '../../../engine/index.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../engine/util/json.ts';
import { unifiedDiff } from '../../../engine/util/unified-diff.ts';
import type { DiffLine, DiffView } from '../../api/views.ts';
import { changeViews } from './history.ts';

const TYPES: Record<string, DiffLine['type']> = { '+': 'added', '-': 'removed', ' ': 'same' };

/** Replaces each text by a mark that says only whether it differs from the `earlier` one. */
function withoutTexts(value: Json, earlier: Json | undefined): Json {
  if (typeof value === 'string' && !value.startsWith('[redacted'))
    return earlier === undefined || earlier === value ? '[hidden]' : '[hidden, changed]';
  if (Array.isArray(value))
    return value.map((item, index) =>
      withoutTexts(item, Array.isArray(earlier) ? earlier[index] : undefined),
    );
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    withoutTexts(item, isJsonObject(earlier) ? earlier[key] : undefined),
  ]);
  return Object.fromEntries(entries) as JsonObject;
}

function linesOf(before: Json | undefined, after: Json | undefined): DiffLine[] {
  return unifiedDiff(before ? toYaml(before) : '', after ? toYaml(after) : '').map((line) => {
    const type = TYPES[line.charAt(0)];
    return type ? { type, text: line.slice(1) } : { type: 'hunk', text: line };
  });
}

function objectView(object: Diff['objects'][number], mayBeOfChart: boolean): DiffView['objects'][number] {
  const { action, kind, name, namespace, before, after, refused, unchecked } = object;
  const ref = { action, kind, name, namespace };
  if (!mayBeOfChart) return { ...ref, lines: linesOf(before, after), refused, unchecked };
  // The API server quotes the value that it refuses.
  const reason = 'the cause may quote a value of the chart; kplan diff shows it';
  return {
    ...ref,
    lines: linesOf(before && withoutTexts(before, undefined), after && withoutTexts(after, before)),
    refused: refused && reason,
    unchecked: unchecked && reason,
  };
}

/**
 * A chart may put any of its values anywhere, and does not say which are secret. So its objects show no texts. Neither
 * do the deletions of a package with children, because a child may be a chart.
 */
export function diffViewOf(diff: Diff, { tasks }: Pick<PackageInfo, 'tasks'>): DiffView {
  const has = (kind: string): boolean => tasks.some((task) => task.kind === kind);
  return {
    plans: diff.plans,
    changes: changeViews(diff),
    objects: diff.objects.map((object) =>
      objectView(object, has('Helm') || (has('Operator') && !object.after)),
    ),
    actions: diff.actions,
    staying: diff.staying,
  };
}
