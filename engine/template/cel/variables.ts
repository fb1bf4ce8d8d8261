// Holds a package's variables, which are named CEL expressions, and finds what is read through them.
import { canGuard } from '../references.ts';
import type { Read, VariableTable } from '../scope.ts';
import { SourceError } from '../source.ts';
import { compileCel } from './program.ts';

/** Each expression is compiled on first use. One that does not compile reads nothing; verification reports it. */
export class Variables implements VariableTable {
  readonly texts: ReadonlyMap<string, string>;
  readonly #reads = new Map<string, Read[]>();

  constructor(texts: Readonly<Record<string, string>> = {}) {
    this.texts = new Map(Object.entries(texts));
  }

  /** The variables that this one reads itself. */
  namedBy(name: string): string[] {
    return variablesAmong(ownReads(this.texts.get(name)));
  }

  /** These variables, and all that they read, each once. */
  reachedFrom(names: Iterable<string>): string[] {
    const reached = new Set(names);
    for (const name of reached) for (const next of this.namedBy(name)) reached.add(next);
    return [...reached].filter((name) => this.texts.has(name));
  }

  readsOfVariable(name: string): readonly Read[] {
    let reads = this.#reads.get(name);
    if (reads) return reads;
    const all = this.reachedFrom([name]).flatMap((each) => ownReads(this.texts.get(each)));
    reads = withGuards(all.filter((read) => read.name !== 'variables'));
    this.#reads.set(name, reads);
    return reads;
  }

  /** What an expression reads, with each variable replaced by what that reads, at the place where it is named. */
  readsOf(expression: string): Read[] {
    return compileCel(expression).reads.flatMap((read) => {
      if (read.name !== 'variables') return read;
      return this.readsOfVariable(read.path[0] ?? '').map((inner) => ({ ...inner, place: read.place }));
    });
  }

  /** The expression, and those of the variables that it reads. */
  textsOf(expression: string): string[] {
    const reached = this.reachedFrom(variablesAmong(compileCel(expression).reads));
    return [expression, ...reached.flatMap((name) => this.texts.get(name) ?? [])];
  }
}

export function variablesAmong(reads: readonly Read[]): string[] {
  return reads.flatMap(({ name, path }) => (name === 'variables' ? path.slice(0, 1) : []));
}

/** Marks each read that another one may keep from being made. */
export function withGuards(reads: readonly Read[]): Read[] {
  const guards = reads.filter(canGuard);
  return reads.map((read) => ({ ...read, guarded: guards.some((other) => other !== read) }));
}

function ownReads(text: string | undefined): Read[] {
  try {
    return text === undefined ? [] : compileCel(text).reads;
  } catch (error) {
    if (error instanceof SourceError) return [];
    throw error;
  }
}
