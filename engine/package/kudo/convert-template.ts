import type { Parameter } from '../package.ts';
import type { Findings } from './findings.ts';
import type { GoTemplate } from './go-syntax.ts';
import type { KudoNames } from './go-values.ts';
import { readAsYaml } from './parameters.ts';
import type { Piece } from './pieces.ts';
import { placeValues } from './place-values.ts';
import { alignTags } from './tag-lines.ts';
import { translate } from './translate.ts';
import { writeHandlebars } from './write-handlebars.ts';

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
  return writeHandlebars(placeValues(pieces, { file, findings, readsAsText }));
}
