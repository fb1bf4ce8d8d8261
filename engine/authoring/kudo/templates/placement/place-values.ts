// Rewrites each value so that it gives the same YAML in kplan as in Go. Go prints text and then parses it as
// YAML, whereas kplan parses the YAML first and then fills in the values.
import { type Findings, type Severity, Unconvertible } from '../../findings.ts';
import {
  argumentsOf,
  asText,
  call,
  concatenate,
  type Expression,
  literal,
  parameterName,
  partsOf,
  path,
  typed,
} from '../expression.ts';
import { freeName } from '../loop-names.ts';
import { joinTexts, mapBranches, type Piece, text, textOf, type ValuePiece } from '../pieces.ts';
import { unconverted } from '../printed-pieces.ts';
import { holdsText } from './field-types.ts';
import type { Spot } from './yaml-cursor.ts';
import { type Layout, layoutOf } from './yaml-layout.ts';

/** What placing the values needs to know about the file and the parameters. */
export interface Placing {
  file: string;
  findings: Findings;
  /** Whether YAML reads a text parameter's default as that same text; undefined if it is empty. */
  readsAsText(parameter: string): boolean | undefined;
}

interface Surroundings extends Placing {
  loopNames: string[];
  /** The parameters that an enclosing `if` asks about. */
  guarded: string[];
}

interface Site extends Surroundings {
  piece: ValuePiece;
  spot: Spot;
}

function report({ findings, file, piece }: Site, severity: Severity, message: string): void {
  findings.add(severity, { file, line: piece.tag.line }, message);
}

function withValue({ piece }: Site, value: Expression): Piece {
  return { ...piece, value };
}

/** The value inside calls that only lay text out, and whether there were any that YAML depends on. */
function withoutLayout(value: Expression): { inner: Expression; indented: boolean } {
  const [indented] = argumentsOf(value, 'indent');
  if (indented) return { inner: withoutLayout(indented).inner, indented: true };
  const [trimmed] = argumentsOf(value, 'trim');
  const [cut, suffix] = argumentsOf(value, 'trimSuffix');
  const inner = trimmed ?? (suffix?.kind === 'literal' && suffix.value === '\n' ? cut : undefined);
  const found = inner && withoutLayout(inner);
  return found && (found.indented || serialized(found.inner)) ? found : { inner: value, indented: false };
}

function serialized(value: Expression): Expression | undefined {
  return argumentsOf(value, 'yaml')[0] ?? argumentsOf(value, 'json')[0];
}

function parsed(site: Site, value: Expression): Expression {
  report(site, 'conversion', 'text that may hold a number or more YAML is read with fromYaml');
  return call('unknown', 'fromYaml', value);
}

/** Returns an expression for the value that YAML parsed from Go's text, where that text was a whole value. */
function nodeValue(site: Site, value: Expression): Expression {
  if (typed(value) !== value || value.type !== 'string') {
    if (value.type === 'array' || value.type === 'map')
      report(site, 'warning', `this stays a list or map, where Go printed [a b] or map[a:b]`);
    return typed(value);
  }
  const parameter = parameterName(value);
  const isText =
    parameter === undefined
      ? value.kind === 'path' ||
        (value.kind === 'call' && ['base64', 'sha256', 'fail'].includes(value.helper))
      : site.readsAsText(parameter);
  const isComputed = parameter === undefined || isText === undefined;
  return isText || (isComputed && holdsText(site.spot.key)) ? value : parsed(site, value);
}

/** A loop that adds the entries of a list or map to those that stand beside it. */
function entries(site: Site, subject: Expression): Piece[] {
  const { piece, spot, loopNames } = site;
  const names = [freeName('entry', loopNames), freeName('key', loopNames)];
  const [value, key] = names.map((name) => withValue(site, path('unknown', name)));
  const known = subject.type === 'array' ? 'list' : subject.type === 'map' ? 'map' : spot.among;
  if (known === 'loop' || !value || !key)
    throw new Unconvertible(
      'cannot tell whether this adds list items or map entries; write a loop over them',
    );
  const margin = ' '.repeat(spot.column);
  const line = known === 'list' ? [text(`${margin}- `), value] : [text(margin), key, text(': '), value];
  const tag = { ...piece.tag, indent: spot.column };
  return [
    {
      kind: 'block',
      tag,
      helper: 'each',
      subject,
      names,
      branches: [[...line, text('\n')], []],
      standalone: true,
    },
  ];
}

function placeNode(site: Site): Piece[] {
  const { piece, spot } = site;
  const { inner, indented } = withoutLayout(piece.value);
  const data = serialized(inner);
  if (data?.type === 'string') return [text('"'), withValue(site, typed(data)), text('"')];
  const holdsYaml = indented || piece.indent !== undefined || (spot.opensLine && spot.among !== undefined);
  const value = data ?? (holdsYaml && typed(inner) === inner ? parsed(site, inner) : nodeValue(site, inner));
  if (data) report(site, 'conversion', 'a list or map goes in as a value, without toYaml and indent');
  if (spot.opensLine && spot.among) return entries(site, value);
  // List items may stand at their key's column, but a single value may not.
  const level = spot.opensLine && spot.column <= spot.parent;
  return [text(level ? ' '.repeat(spot.parent + 2 - spot.column) : ''), withValue(site, value)];
}

function placeInBlock(site: Site): Piece[] {
  const { piece, spot } = site;
  let value = piece.value.type === 'unknown' ? piece.value : asText(piece.value);
  if (piece.indent === undefined) {
    if (withoutLayout(value).indented)
      throw new Unconvertible(
        'in a block scalar indent converts only as the last function, with a literal width',
      );
    return [withValue(site, typed(value))];
  }
  // The scalar's own last line break stands for the value's.
  if (!spot.followed && !serialized(withoutLayout(value).inner))
    value = call('string', 'trimSuffix', value, literal('\n'));
  const deeper = piece.indent - spot.contentIndent;
  if (deeper > 0) value = call('string', 'replace', value, literal('\n'), literal(`\n${' '.repeat(deeper)}`));
  return [withValue(site, value)];
}

function placeInText(site: Site): Piece[] {
  const { piece, spot } = site;
  const { value } = piece;
  if (spot.style === 'key' && spot.scalar === '?' && serialized(value)?.type === 'string')
    return placeNode(site);
  if (spot.style !== 'comment' && argumentsOf(withoutLayout(value).inner, 'yaml').length > 0)
    throw new Unconvertible('toYaml converts only as a whole value, or inside a block scalar');
  if (spot.style === 'plain' && /^[-+]?[\d?]*\.?[\d?]+$/.test(spot.scalar) && !holdsText(spot.key))
    report(
      site,
      'warning',
      'this is always text now; if it should be a number, make it one expression with int',
    );
  return [withValue(site, value.type === 'unknown' ? value : typed(asText(value)))];
}

function placeValue(site: Site): Piece[] {
  try {
    if (site.spot.style === 'node') return placeNode(site);
    return site.spot.style === 'block' ? placeInBlock(site) : placeInText(site);
  } catch (error) {
    if (!(error instanceof Unconvertible)) throw error;
    report(site, 'error', `${site.piece.tag.source}: ${error.message}`);
    return [unconverted(site.piece.tag)];
  }
}

function stripFinalBreaks(piece: Piece, { unterminated }: Layout): Piece {
  const offsets = [...unterminated]
    .filter((header) => header.piece === piece)
    .map(({ offset }) => offset + 1);
  const bounds = [0, ...offsets.toSorted((a, b) => a - b)];
  return text(bounds.map((from, at) => textOf(piece).slice(from, bounds[at + 1])).join('-'));
}

/** `[{{ .Params.HOSTS }}]` makes a list of text such as `a, b`. */
function isFlowList(before: string, { value }: ValuePiece, after: string): boolean {
  const isText = value.type === 'string' && parameterName(value) !== undefined;
  return isText && before.trimEnd().endsWith('[') && after.trimStart().startsWith(']');
}

function placeAll(given: Piece[], layout: Layout, placing: Surroundings): Piece[] {
  const pieces = given.map((piece) => (piece.kind === 'text' ? stripFinalBreaks(piece, layout) : piece));
  const placed: Piece[] = [];
  for (const [at, piece] of pieces.entries()) {
    const spot = piece.kind === 'value' && layout.spots.get(piece);
    if (piece.kind === 'block') {
      const guarded = [
        ...placing.guarded,
        ...partsOf(piece.subject).flatMap((part) => parameterName(part) ?? []),
      ];
      const within = { ...placing, guarded, loopNames: [...placing.loopNames, ...piece.names] };
      placed.push(mapBranches(piece, (branch) => placeAll(branch, layout, within)));
    } else if (piece.kind === 'blank') {
      const width = layout.neededBlanks.get(piece);
      if (width !== undefined) placed.push({ ...piece, width });
    } else if (!spot) placed.push(piece);
    else {
      const before = placed.at(-1)?.kind === 'text' ? textOf(placed.pop()) : '';
      const around = placeBetween(before, { ...placing, piece, spot }, textOf(pieces[at + 1]));
      placed.push(...around.placed);
      if (pieces[at + 1]?.kind === 'text') pieces[at + 1] = text(around.after);
    }
  }
  return joinTexts(placed);
}

/** YAML trims and folds around text that is not there, which it cannot do for a value that comes later. */
function absentIfEmpty({ piece: { tag, value }, spot, guarded }: Site, placed: Piece[]): Piece[] {
  const mayBeEmpty =
    value.kind === 'path' && value.emptyByDefault && !guarded.includes(parameterName(value) ?? '');
  const isPlain = spot.style === 'node' || spot.style === 'plain';
  const atEdge = isPlain ? spot.opensLine || !spot.followed : spot.style === 'block' && spot.opensLine;
  if (!mayBeEmpty || !atEdge) return placed;
  return [{ kind: 'block', tag, helper: 'if', subject: value, names: [], branches: [placed, []] }];
}

function placeBetween(before: string, site: Site, after: string): { placed: Piece[]; after: string } {
  if (site.spot.style === 'node' && isFlowList(before, site.piece, after)) {
    const list = parsed(site, concatenate([literal('['), site.piece.value, literal(']')]));
    return {
      placed: [text(before.trimEnd().slice(0, -1)), withValue(site, list)],
      after: after.trimStart().slice(1),
    };
  }
  const placed = placeValue(site);
  if (placed[0]?.kind !== 'block') return { placed: [text(before), ...absentIfEmpty(site, placed)], after };
  // The loop brings its own lines.
  return {
    placed: [text(before.slice(0, before.lastIndexOf('\n') + 1)), ...placed],
    after: after.replace(/^ *\n/, ''),
  };
}

export function placeValues(pieces: Piece[], placing: Placing): Piece[] {
  return placeAll(pieces, layoutOf(pieces), { ...placing, loopNames: [], guarded: [] });
}
