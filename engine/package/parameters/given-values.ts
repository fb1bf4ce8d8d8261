// This module reads the parameter values that the user gives with `-p` and `-P`.
import { devNull } from 'node:os';
import { formatPath, valueAt, type Path } from '../../template/data.ts';
import { CURLY_QUOTE, QUOTES_HINT } from '../../template/handlebars/syntax-hints.ts';
import { excerpt, type Place, SourceError } from '../../template/source.ts';
import { readYamlDocuments, type YamlDocument } from '../../template/yaml/read.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';
import { memoize } from '../../util/memo.ts';
import { didYouMean } from '../../util/suggest.ts';
import type { Parameter } from '../package.ts';
import { readTextFile } from '../text-file.ts';
import { declarationOf } from './entries.ts';
import {
  checkValue,
  convertText,
  describeDoubt,
  ParameterError,
  readSpelt,
  readWritten,
  refuseDoubts,
} from './parameter-value.ts';
import { readByType } from './spelling.ts';

/** These are the `-p` and `-P` options as the user typed them. */
export interface GivenValues {
  /** KEY=VALUE */
  assignments: readonly string[];
  files: readonly string[];
}

type Declarations = readonly Parameter[];

const MOST_LISTED = 12;
const MOST_PROBLEMS = 20;

export function unknownParameter(name: string, known: readonly string[]): string {
  const list =
    known.length === 0
      ? ': there are none to set'
      : known.length <= MOST_LISTED
        ? ` (there are: ${known.join(', ')})`
        : '';
  return `unknown parameter ${excerpt(name, 80)}${didYouMean(name, known) || list}`;
}

/** `{valueFrom: ...}`: a pointer to a Secret or ConfigMap, in place of a value. */
export function isValueFrom(value: Json | undefined): boolean {
  return isJsonObject(value) && Object.hasOwn(value, 'valueFrom') && Object.keys(value).length === 1;
}

/** A fleet reads the same options against several packages, and a pipe can be read only once. */
const readers = new WeakMap<GivenValues['files'], (file: string) => Promise<string>>();

/**
 * Returns the values of `-P` and `-p`, converted to their types. A later file overrides an earlier one, and `-p`
 * overrides all files.
 */
export async function readGivenValues(
  declarations: readonly Parameter[],
  { assignments, files }: GivenValues,
): Promise<JsonObject> {
  const given = new Map<string, () => Json>();
  const read = readers.get(files) ?? memoize(Infinity, readTextFile);
  readers.set(files, read);
  for (const file of files) {
    const text = await read(file);
    // A failed export or decryption leaves an empty file, which must not pass for "use the defaults".
    if (text.trim() === '' && file !== devNull)
      throw new InputError(
        `${file === '-' ? 'standard input' : file} is empty: if it is meant to give no values, write {} in it`,
      );
    for (const document of readYamlDocuments(text, file)) {
      for (const name of namesIn(document)) given.set(name, () => fromFile(declarations, document, name));
    }
  }
  const flagged = new Map<string, string>();
  for (const assignment of assignments) {
    const [name, text] = splitAssignment(assignment, declarations);
    if (declarationOf(declarations, name) && (flagged.get(name) ?? text) !== text) {
      const hint = declarationOf(declarations, name)?.type === 'array' ? `, as in -p '${name}=[a, b]'` : '';
      throw new InputError(`-p ${name} is given twice, with different values: give it once${hint}`);
    }
    flagged.set(name, text);
    given.set(name, () => fromFlag(declarations, name, text));
  }
  return collectValues(given);
}

/**
 * Returns the map of values at a path. `1.0` or `no` keeps its spelling for a parameter that takes text. An ambiguous
 * spelling is passed to `report`, which throws by default.
 */
export function valuesAsSpelt(
  declarations: readonly Parameter[],
  document: YamlDocument,
  path: Path,
  report: (error: SourceError) => void = (error) => {
    throw error;
  },
): JsonObject {
  const written = valueAt(document.value, path);
  const values = isJsonObject(written) ? { ...written } : {};
  for (const declaration of declarations.filter(({ name }) => Object.hasOwn(values, name))) {
    const at = [...path, declaration.name];
    const { value, doubts } = readSpelt(declaration, document, at);
    values[declaration.name] = value;
    for (const doubt of doubts)
      report(new SourceError(document.place([...at, ...doubt.path]), describeDoubt(declaration, doubt)));
  }
  return values;
}

/** Refuses a spelling that YAML would change, in values with no declared types such as a task's outputs. */
export function refuseChangedSpelling(document: YamlDocument, at: Path): void {
  const [doubt] = readByType({}, document, at).doubts;
  if (!doubt) return;
  const path = [...at, ...doubt.path];
  throw new SourceError(
    document.place(path),
    `${formatPath(path.slice(-2))} ${doubt.detailed ?? doubt.problem}`,
  );
}

/** Calls every reader, and throws one error that lists all of their problems. */
export function collectValues(readers: Iterable<readonly [string, () => Json]>): JsonObject {
  const problems: string[] = [];
  const entries: [string, Json][] = [];
  for (const [name, read] of readers) {
    try {
      entries.push([name, read()]);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(error.message);
    }
  }
  const rest = problems.splice(MOST_PROBLEMS);
  if (rest.length > 0) problems.push(`and ${rest.length} more`);
  if (problems.length > 0) throw new InputError(problems.join('\n'));
  return Object.fromEntries(entries);
}

function namesOf(declarations: Declarations): string[] {
  return declarations.map(({ name }) => name);
}

function splitAssignment(assignment: string, declarations: Declarations): [string, string] {
  const equals = assignment.indexOf('=');
  if (equals > 0) return [assignment.slice(0, equals).trim(), assignment.slice(equals + 1)];
  // The text is not quoted in the error, because it may be a secret that was typed without its key.
  const name = /^[\w-]+/.exec(assignment)?.[0] ?? '';
  throw new InputError(
    `-p takes KEY=VALUE${declarationOf(declarations, name) ? `, as in -p ${name}=...` : ', but one has no key and "="'}`,
  );
}

function fromFlag(declarations: Declarations, name: string, text: string): Json {
  const declaration = declarationOf(declarations, name);
  if (!declaration) throw new InputError(unknownParameter(name, namesOf(declarations)));
  return convertText(declaration, text);
}

function namesIn(document: YamlDocument): string[] {
  const { value } = document;
  if (isJsonObject(value)) return Object.keys(value);
  const hint = typeof value === 'string' && value.includes('=') ? ', not KEY=VALUE' : '';
  throw new SourceError(
    document.place([]),
    `a parameter file is a YAML or JSON map, with lines such as "KEY: value"${hint}`,
  );
}

function fromFile(declarations: Declarations, document: YamlDocument, name: string): Json {
  const declaration = declarationOf(declarations, name);
  if (!declaration) {
    const hint = name === 'parameters' ? '; the values belong at the top of the file, as "KEY: value"' : '';
    throw new SourceError(document.keyPlace([name]), unknownParameter(name, namesOf(declarations)) + hint);
  }
  const value = valueAt(document.value, [name]) ?? null;
  if (isValueFrom(value)) return checkValueFrom(document, name, value);
  if (typeof value === 'string' && /^[“„‘].*[”“’]$/.test(value)) refuseCurlyQuotes(document.place([name]));
  try {
    const meant = refuseDoubts(declaration, readWritten(declaration, document, [name]));
    return meant === null ? null : checkValue(declaration, meant);
  } catch (error) {
    throw error instanceof ParameterError
      ? new SourceError(document.place([name, ...error.path]), error.message)
      : error;
  }
}

/** Refuses typographic quotes around a value. They are accepted inside straight quotes. */
function refuseCurlyQuotes(place: Place): void {
  if (CURLY_QUOTE.test(place.source.text.charAt(place.offset))) throw new SourceError(place, QUOTES_HINT);
}

function checkValueFrom(document: YamlDocument, name: string, value: Json): Json {
  const source = valueAt(value, ['valueFrom']);
  const [kind = '', ...others] = isJsonObject(source) ? Object.keys(source) : [];
  const named = ['name', 'key'].every((field) => typeof valueAt(source, [kind, field]) === 'string');
  if (named && others.length === 0 && (kind === 'secretKeyRef' || kind === 'configMapKeyRef')) return value;
  throw new SourceError(
    document.place([name, 'valueFrom']),
    'valueFrom takes one secretKeyRef or configMapKeyRef, with a name and a key',
  );
}
