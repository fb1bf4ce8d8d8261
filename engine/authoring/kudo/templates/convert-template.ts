// Converts one Go template into Handlebars, by running the stages in this folder in order.
import type { Parameter } from '../../../package/package.ts';
import type { Findings } from '../findings.ts';
import type { GoTemplate } from '../go/syntax.ts';
import type { KudoNames } from '../go/values.ts';
import { readAsYaml } from '../parameters/convert-parameter.ts';
import { partsOf } from './expression.ts';
import { expressionsOf, type Piece } from './pieces.ts';
import { placeValues } from './placement/place-values.ts';
import { alignTags } from './tag-lines.ts';
import { translate } from './translate.ts';
import { writeHandlebars } from './write-handlebars.ts';

const HELPER_DIFFERENCES = new Map([
  ['yaml', "YAML printed as text has the same data, in the layout of kplan's yaml helper"],
  ['split', 'splitting the empty text gives no items, where Sprig gave one empty item'],
]);

export function piecesOf(template: GoTemplate, names: KudoNames, findings: Findings): Piece[] {
  return alignTags(translate(template, names, findings));
}

export function handlebarsOf(
  file: string,
  pieces: Piece[],
  parameters: Parameter[],
  findings: Findings,
): string {
  const readsAsText = (name: string): boolean | undefined => {
    const value = parameters.find((parameter) => parameter.name === name)?.default;
    return typeof value === 'string' && value !== '' ? readAsYaml(value) === value : undefined;
  };
  const placed = placeValues(pieces, { file, findings, readsAsText });
  for (const { tag, expression } of expressionsOf(placed)) {
    const helpers = partsOf(expression).flatMap((part) => (part.kind === 'call' ? part.helper : []));
    for (const message of helpers.flatMap((helper) => HELPER_DIFFERENCES.get(helper) ?? []))
      findings.add('conversion', { file, line: tag.line }, message);
  }
  return writeHandlebars(placed);
}
