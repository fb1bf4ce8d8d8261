// Finds the random parts of a text by comparing two renderings of it, and finds the same parts in an earlier text.
import { diffArrays } from 'diff';
import { textInBase64 } from '../../helm/fields.ts';

/** A part of a text that differs between two renderings of one spec. */
export interface Hole {
  text: string;
  /** What the second rendering has there. */
  other: string;
  /** If both are base64 of some text, the parts of that. */
  inner?: Part[];
  /** What the earlier text has there. */
  old?: string;
}

/** A string is the same in both renderings. */
export type Part = string | Hole;

const PEM = /-----BEGIN [A-Z ]+-----[\w+/=\s\\]+-----END [A-Z ]+-----/;
export const BCRYPT = /\$2[aby]?\$\d\d\$[./A-Za-z\d]{53}/;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;
const BASE64 = /[A-Za-z\d+/]{16,}={0,2}/;
const WORD_OR_SIGN = /[A-Za-z\d]+|[^]/g;
const TOKEN = new RegExp(
  [PEM, BCRYPT, UUID, BASE64, WORD_OR_SIGN].map(({ source }) => source).join('|'),
  'g',
);
/** The characters of generated passwords, UUIDs, base64 and hashes. */
const WORD = /^[\w+/=.$-]*$/;
/** Random texts share a few characters by chance. */
const LONGEST_COINCIDENCE = 3;
const SHORTEST_AFFIX = 6;
const MOST_EDITS = 1000;

export function isPem({ text }: Pick<Hole, 'text'>): boolean {
  return text.startsWith('-----BEGIN ') && PEM.exec(text)?.[0] === text;
}

/** Returns the holes of the parts, with those inside base64 in place of the hole around them. */
export function holesOf(parts: Part[]): Hole[] {
  return parts.flatMap((part) => (typeof part === 'string' ? [] : part.inner ? holesOf(part.inner) : [part]));
}

export function joinParts(parts: Part[], fill: (hole: Hole) => string): string {
  const textOf = (hole: Hole): string =>
    hole.inner ? Buffer.from(joinParts(hole.inner, fill)).toString('base64') : fill(hole);
  return parts.map((part) => (typeof part === 'string' ? part : textOf(part))).join('');
}

/** A run of base64 characters is one token only if it encodes text. Otherwise it may be a path. */
function tokensOf(text: string): string[] {
  return (text.match(TOKEN) ?? []).flatMap((token) =>
    BASE64.exec(token)?.[0] === token && !textInBase64(token) ? (token.match(WORD_OR_SIGN) ?? []) : [token],
  );
}

/**
 * Two random texts with punctuation begin or end with the same sign once in fifty times, so such a hole takes in
 * the sign on each side.
 */
function widen(parts: Part[]): void {
  for (const [index, hole] of parts.entries()) {
    if (typeof hole === 'string' || isPem(hole) || WORD.test(hole.text + hole.other)) continue;
    const [before, after] = [parts[index - 1], parts[index + 1]];
    const start = typeof before === 'string' ? before.slice(-1).replace('\n', '') : '';
    const end = typeof after === 'string' ? after.slice(0, 1).replace('\n', '') : '';
    if (typeof before === 'string') parts[index - 1] = before.slice(0, before.length - start.length);
    if (typeof after === 'string') parts[index + 1] = after.slice(end.length);
    parts[index] = { text: start + hole.text + end, other: start + hole.other + end };
  }
}

function commonLength(a: string, b: string, at: (text: string, index: number) => string | undefined): number {
  let length = 0;
  while (length < Math.min(a.length, b.length) && at(a, length) === at(b, length)) length += 1;
  return length;
}

/** Splits off a fixed text that is joined to a random one, and looks inside base64. */
function refined(hole: Hole): Part[] {
  if (isPem(hole) || BCRYPT.test(hole.text)) return [hole];
  const [inner, innerOther] = [textInBase64(hole.text), textInBase64(hole.other)];
  if (inner && innerOther) return [{ ...hole, inner: partsOf(inner, innerOther) }];
  const affix = (length: number): number => (length >= SHORTEST_AFFIX ? length : 0);
  const start = affix(commonLength(hole.text, hole.other, (text, index) => text[index]));
  const [rest, restOther] = [hole.text.slice(start), hole.other.slice(start)];
  const end = affix(commonLength(rest, restOther, (text, index) => text.at(-1 - index)));
  const cut = (text: string): string => text.slice(0, text.length - end);
  const parts = [
    hole.text.slice(0, start),
    { text: cut(rest), other: cut(restOther) },
    rest.slice(cut(rest).length),
  ];
  return parts.filter((part) => part !== '');
}

/** Whether the fixed text between two holes, or between a hole and an end, is only there by chance. */
function isCoincidence(text: string, before: Part | undefined, after: Part | undefined): boolean {
  const holes = [before, after].filter((part) => typeof part === 'object');
  if (holes.some((hole) => isPem(hole) || BCRYPT.test(hole.text)) || text.includes('\n')) return false;
  const isWord = holes.every((hole) => WORD.test(hole.text + hole.other));
  if (isWord)
    return (
      /^[+/=_-]+$/.test(text) || (holes.length === 2 && text.length <= LONGEST_COINCIDENCE && WORD.test(text))
    );
  return text.length <= LONGEST_COINCIDENCE;
}

/** Adds a part, and joins it to the last one if they are of one sort. */
function append(parts: Part[], part: Part): void {
  const last = parts.at(-1);
  if (part === '') return;
  if (typeof last === 'string' && typeof part === 'string') parts[parts.length - 1] = last + part;
  else if (typeof last === 'object' && typeof part === 'object' && !last.inner && !part.inner)
    parts[parts.length - 1] = { text: last.text + part.text, other: last.other + part.other };
  else parts.push(part);
}

export function partsOf(text: string, other: string): Part[] {
  const changes = diffArrays(tokensOf(text), tokensOf(other), { maxEditLength: MOST_EDITS });
  const rough: Part[] = changes ? [] : [{ text, other }];
  for (const { value, added, removed } of changes ?? []) {
    const piece = value.join('');
    append(rough, added || removed ? { text: removed ? piece : '', other: added ? piece : '' } : piece);
  }
  let joined = rough;
  // Joining can show that a hole has punctuation, and so that more of what is fixed around it is chance.
  for (let before = Infinity; joined.length < before;) {
    const last = joined;
    before = last.length;
    joined = [];
    for (const [index, part] of last.entries()) {
      const byChance = typeof part === 'string' && isCoincidence(part, last[index - 1], last[index + 1]);
      append(joined, byChance && last.length > 1 ? { text: part, other: part } : part);
    }
  }
  widen(joined);
  const parts: Part[] = [];
  for (const part of joined.flatMap((each) => (typeof each === 'string' ? [each] : refined(each))))
    append(parts, part);
  return parts;
}

/** Whether the earlier text could be what the chart once put in the hole, with nothing around it. */
function fits(hole: Hole, old: string): boolean {
  if (isPem(hole)) return isPem({ text: old });
  const sample = hole.text + hole.other;
  return old !== '' && (WORD.test(sample) ? WORD.test(old) : sample.includes('\n') || !old.includes('\n'));
}

/** Returns where a hole that begins at `at` ends in the earlier text. */
function endOf(hole: Hole, after: string, old: string, at: number): number {
  if (isPem(hole)) return at + (PEM.exec(old.slice(at))?.[0].length ?? 0);
  // The text after the hole may also occur inside it, so the place that gives the same length comes first.
  const end = at + hole.text.length;
  return old.startsWith(after, end) && fits(hole, old.slice(at, end)) ? end : old.indexOf(after, at);
}

/** Returns what is in the holes, if all else in the earlier text is the same. */
function matchWhole(parts: Part[], old: string): Map<Hole, string> | undefined {
  const found = new Map<Hole, string>();
  let at = 0;
  for (const [index, part] of parts.entries()) {
    if (typeof part === 'string') {
      if (!old.startsWith(part, at)) return undefined;
      at += part.length;
      continue;
    }
    const next = parts[index + 1];
    const after = typeof next === 'string' ? next : '';
    const end = index >= parts.length - 2 ? old.length - after.length : endOf(part, after, old, at);
    if (end < at || !fits(part, old.slice(at, end))) return undefined;
    found.set(part, old.slice(at, end));
    at = end;
  }
  return at === old.length ? found : undefined;
}

function escaped(text: string): string {
  return text.replaceAll(
    /[^\w ]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Finds one hole by the text around it on its line, with less and less of that, as long as one place fits. */
function matchAlone(hole: Hole, before: string, after: string, old: string): string | undefined {
  const line = before.slice(before.lastIndexOf('\n') + 1).slice(-200);
  const word = /\w{0,100}\W{1,20}$|\w{1,100}$/.exec(line)?.[0] ?? '';
  const next = after === '' || after.startsWith('\n') ? '$' : escaped(after.slice(0, 1));
  const isWord = WORD.test(hole.text + hole.other);
  const [any, sameLength] = ['{1,10000}?', `{${hole.text.length}}`];
  const sign = isWord ? String.raw`[\w+/=.$-]` : '.';
  const patterns = [line, word]
    .filter((start) => start.length > 2)
    .flatMap((start) => [
      `${escaped(start)}(${sign}${isWord ? any : sameLength})(?=${next})`,
      // What follows the hole may have come or gone since.
      ...(isWord ? [`${escaped(start)}(${sign}${any})(?!${sign})`] : []),
    ]);
  if (isWord && !/\w$/.test(line))
    patterns.push(`${escaped(line.slice(-1)) || '^'}(${sign}${sameLength})(?=${next})`);
  for (const pattern of patterns) {
    const found = [...old.matchAll(new RegExp(pattern, 'gm'))].map((match) => match[1]);
    if (new Set(found).size === 1) return found[0];
  }
  return undefined;
}

function matchEach(parts: Part[], old: string): Map<Hole, string | undefined> {
  const fixedAt = (index: number): string => {
    const part = parts[index];
    return typeof part === 'string' ? part : '';
  };
  const pemsOf = (text: string): string[] => text.match(new RegExp(PEM, 'g')) ?? [];
  const [pems, oldPems] = [pemsOf(joinParts(parts, ({ text }) => text)), pemsOf(old)];
  const found = new Map<Hole, string | undefined>();
  for (const [index, part] of parts.entries()) {
    if (typeof part === 'string') continue;
    if (!isPem(part)) found.set(part, matchAlone(part, fixedAt(index - 1), fixedAt(index + 1), old));
    else if (pems.length === oldPems.length) found.set(part, oldPems[pems.indexOf(part.text)]);
  }
  return found;
}

/** Sets `old` in each hole that can be found in the earlier text. */
export function findEarlier(parts: Part[], old: string): void {
  const [only] = parts;
  const isAllRandom = parts.length === 1 && typeof only === 'object' && !isPem(only);
  const found = isAllRandom ? new Map([[only, old]]) : (matchWhole(parts, old) ?? matchEach(parts, old));
  for (const [hole, text] of found) {
    const inner = hole.inner && text ? textInBase64(text) : undefined;
    if (hole.inner && inner) findEarlier(hole.inner, inner);
    else if (text) Object.assign(hole, { old: text, inner: undefined });
  }
}
