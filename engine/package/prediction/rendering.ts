// This module renders templates without a run, and tracks which values and branches are only guesses.
import { randomUUID } from 'node:crypto';
import type { KubeObject } from '../../api/kube-object.ts';
import type { Path } from '../../template/data.ts';
import type { Probe } from '../../template/handlebars/expand.ts';
import type { BlockNode } from '../../template/handlebars/tree.ts';
import type { Manifest } from '../../template/manifests.ts';
import { placeholder, type Scope } from '../../template/scope.ts';
import { MalformedError } from '../../template/source.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject, type Json } from '../../util/json.ts';
import type { Package } from '../package.ts';

/** This is an object as a run would probably render it. */
export interface PredictedObject extends Manifest {
  /** The fields that only a run can know. The object has stand-ins there. */
  unknown: Path[];
}

/** This is the predicted result of one template. */
export interface Rendering {
  objects: PredictedObject[];
  /** The value that a block tests was unknown, so a run may take another branch. */
  guessed: boolean;
  /** Why there are no objects. */
  error?: InputError;
  /** The error may be caused by a guessed value, so a real run may not have it. */
  doubtful?: boolean;
}

/** A pattern lists the known parts of a text, with something unknown between each two. One part is the whole text. */
export type TextPattern = string[];

/** Whether to enter each block whose subject is unknown. */
type Choices = ReadonlyMap<BlockNode, boolean>;
type Render<T> = (probe: Probe) => T;

interface Pass<T> {
  result?: T;
  error?: InputError;
  choices: Choices;
  /** Whether any stand-in was written. */
  standIns: boolean;
}

interface PassOptions {
  /** Write MARK for what is unknown. */
  marked?: boolean;
  /** Treat an expression that fails as unknown, and take the same branch in each pass of a loop. */
  cautious?: boolean;
}

// The mark is random, so that no text of a user or an author can be mistaken for it.
const MARK = placeholder(randomUUID());
const MOST_PASSES = 32;
const SAME_IN_EVERY_RUN = new Set(['params', 'instance', 'operator', 'platform']);

function renderOnce<T>(render: Render<T>, given: Choices, { marked, cautious }: PassOptions): Pass<T> {
  const choices = new Map(given);
  const pass: Pass<T> = { choices, standIns: false };
  const probe: Probe = {
    enter(block, natural, unknown) {
      if (!unknown) return natural;
      if (!choices.has(block)) choices.set(block, natural);
      return (cautious ? choices : given).get(block) ?? natural;
    },
    writeUnknown(value) {
      pass.standIns = true;
      return marked ? { json: MARK, secret: false } : value;
    },
    failed(error) {
      if (!cautious) throw error;
    },
  };
  try {
    pass.result = render(probe);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    pass.error = error;
  }
  return pass;
}

/**
 * Renders with the branches that the stand-ins select, and then with each other combination of guessed branches.
 * Returns false if it stopped at the limit of passes.
 */
function* everyWay<T>(render: Render<T>, options: PassOptions): Generator<Pass<T>, boolean> {
  const queue: Choices[] = [new Map()];
  for (const [index, given] of queue.entries()) {
    if (index === MOST_PASSES) return false;
    const pass = renderOnce(render, given, options);
    yield pass;
    const made = [...pass.choices];
    for (const [position, [block, entered]] of made.entries()) {
      if (position >= given.size && queue.length <= MOST_PASSES)
        queue.push(new Map([...made.slice(0, position), [block, !entered]]));
    }
  }
  return true;
}

function markedPaths(value: Json, path: Path): Path[] {
  if (typeof value === 'string') return value.includes(MARK) ? [path] : [];
  if (Array.isArray(value)) return value.flatMap((item, index) => markedPaths(item, [...path, index]));
  if (!isJsonObject(value)) return [];
  if (Object.keys(value).some((key) => key.includes(MARK))) return [path];
  return Object.entries(value).flatMap(([key, item]) => markedPaths(item, [...path, key]));
}

/** Predicts the objects of one template, with placeholders. An InputError is returned, not thrown. */
export function predictObjects({ templates }: Package, template: string, scope: Scope): Rendering {
  const render: Render<Manifest[]> = (probe) => {
    const [problem] = templates.survey(template).problems;
    if (problem) throw problem;
    return templates.renderManifests(template, scope, probe);
  };
  const ways = everyWay(render, {});
  const first = ways.next().value as Pass<Manifest[]>;
  const guessed = first.choices.size > 0;
  // A guessed output may select a branch that calls `fail`, so other branches are tried. That is not needed for a
  // secret's placeholder, because the secret is known to be set.
  const retries = guessed && first.error && runRoots({ templates }, template).length > 0;
  const chosen = (retries && [...ways].find(({ result }) => result)) || first;
  const error = chosen.error ?? chosen.result?.flatMap(({ leaks }) => leaks)[0];
  if (error) return { objects: [], guessed, error, doubtful: guessed || chosen.standIns };
  const choices = chosen === first ? new Map() : chosen.choices;
  const marked = chosen.standIns ? renderOnce(render, choices, { marked: true }) : undefined;
  const objects = (chosen.result ?? []).map((manifest, index) => {
    const markedObject = marked?.result?.[index]?.object;
    // If the template cannot be rendered with marks, every field counts as unknown.
    return { ...manifest, unknown: markedObject ? markedPaths(markedObject, []) : marked ? [[]] : [] };
  });
  return { objects, guessed };
}

/** The names that a template reads, in any branch or partial, whose values can differ from run to run. */
export function runRoots({ templates }: Pick<Package, 'templates'>, template: string): string[] {
  return templates
    .survey(template)
    .references.map(({ root }) => root)
    .filter((root) => !SAME_IN_EVERY_RUN.has(root));
}

/** Whether `path` is, holds or lies in a field that only a run can know. */
export function isUnknownAt({ unknown }: Pick<PredictedObject, 'unknown'>, path: Path): boolean {
  return unknown.some((each) => each.every((key, index) => index >= path.length || key === path[index]));
}

/** Whether it is known which object this is. */
export function isIdentified(predicted: Pick<PredictedObject, 'unknown'>): boolean {
  const fields = [['apiVersion'], ['kind'], ['metadata', 'namespace'], ['metadata', 'name']];
  return !fields.some((path) => isUnknownAt(predicted, path));
}

/** Returns each result that some run could get. `complete` is false if a run might get another one. */
function possibleResults<T>(render: Render<T>): { results: T[]; complete: boolean } {
  const ways = everyWay(render, { marked: true, cautious: true });
  const results: T[] = [];
  let complete = true;
  for (let step = ways.next(); ; step = ways.next()) {
    if (step.done) return { results, complete: complete && step.value && results.length > 0 };
    const { result, error } = step.value;
    if (result !== undefined) results.push(result);
    // Branches that exclude each other can give a key twice, but no run takes both.
    else if (!(error instanceof MalformedError)) complete = false;
  }
}

/** Returns the objects that a template can yield in any branch. Read their texts with `patternOf`. */
export function possibleObjects(
  { templates }: Package,
  template: string,
  scope: Scope,
): { objects: KubeObject[]; complete: boolean } {
  const { results, complete } = possibleResults((probe) => templates.renderManifests(template, scope, probe));
  return { objects: results.flat().map(({ object }) => object), complete };
}

/** Returns the values that a text in a task's spec can have. Read each with `patternOf`. */
export function possibleTexts({ templates }: Package, text: string, scope: Scope): string[] {
  if (!text.includes('{{')) return [text];
  const { results, complete } = possibleResults((probe) => {
    const expansion = templates.expandText(text, scope, probe);
    return expansion.fill(expansion.text, false) as string;
  });
  return complete ? results : [...results, MARK];
}

/** Splits a text from `possibleObjects` or `possibleTexts` into its known parts. */
export function patternOf(text: string): TextPattern {
  return text.split(MARK);
}

export function isKnownText(text: string): boolean {
  return !text.includes(MARK);
}

export function matches([first = '', ...rest]: TextPattern, text: string): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.slice(position).endsWith(last);
}
