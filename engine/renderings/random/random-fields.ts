// Finds the fields that differ between two renderings of one spec.
import { groupKind } from '../../api/kube-object.ts';
import { type Field, fieldsOf } from '../../helm/fields.ts';
import { allObjectsOf, type Manifests } from '../../helm/output.ts';
import type { ChartObject } from '../../helm/rendering.ts';
import { sameJson } from '../../util/json.ts';
import { type Part, partsOf } from './holes.ts';

/** A field of the first rendering that is random, wholly or in part. */
export interface RandomField {
  chartObject: ChartObject;
  /** It names the field in any rendering of this spec, even if the object's name is random. */
  id: string;
  field: Field;
  parts: Part[];
  /** What the field held before. */
  old?: string;
}

/** Returns the last step of the field's path that names it, as `DB_PASSWORD` does for an environment variable. */
export function keyOfField({ field: { path, isSecretData } }: RandomField): string {
  return (isSecretData ? path.at(-1) : path.findLast((step) => !/^(value|\d+)$/.test(step))) ?? '';
}

export function textsByPath(fields: Field[]): Map<string, string> {
  return new Map(fields.map(({ path, text }) => [pathKey(path), text]));
}

export function pathKey(path: string[]): string {
  return path.join('\n');
}

/** Knows each object by its place in its template. */
function byPlace(manifests: Manifests): Map<string, ChartObject> {
  const counts = new Map<string, number>();
  return new Map(
    allObjectsOf({ ...manifests, crds: [] }).map((each) => {
      const sort = `${each.source}\n${groupKind(each.object)}`;
      counts.set(sort, (counts.get(sort) ?? 0) + 1);
      return [`${sort}\n${counts.get(sort)}`, each];
    }),
  );
}

export function randomFieldsOf(rendering: Manifests, again: Manifests): RandomField[] {
  const others = byPlace(again);
  return [...byPlace(rendering)].flatMap(([place, chartObject]) => {
    const other = others.get(place)?.object;
    if (!other || sameJson(other, chartObject.object)) return [];
    const otherTexts = textsByPath(fieldsOf(other));
    return fieldsOf(chartObject.object).flatMap((field) => {
      const otherText = otherTexts.get(pathKey(field.path)) ?? field.text;
      if (otherText === field.text) return [];
      return [
        { chartObject, id: `${place}\n${pathKey(field.path)}`, field, parts: partsOf(field.text, otherText) },
      ];
    });
  });
}
