// This module reads Helm's `--set` and its relatives, such as `a.b[0].c=1,d={x,y}`, into a map of values.
import { formatPath } from '../../template/data.ts';
import { InputError } from '../../util/errors.ts';
import { type ChartValue, type ChartValues, entryOf, isValueMap, setEntry } from './values.ts';

/** The flags differ only in how they read what follows the `=`. */
export type SetFlag = '--set' | '--set-string' | '--set-file' | '--set-json' | '--set-literal';

/** This is one `key=value`. For --set-file, each string is still a file's name. */
export interface Assignment {
  path: (string | number)[];
  value: ChartValue;
}

// These are Helm's own limits.
const HIGHEST_INDEX = 65_536;
const DEEPEST = 30;
const INT64 = 2n ** 63n;
const JSON_TOKEN = /"(?:\\.|[^"\\])*"|[[\]{},]/gs;

function typed(text: string): ChartValue {
  const word = text.toLowerCase();
  if (word === 'true' || word === 'false') return word === 'true';
  if (word === 'null') return null;
  const integer = /^(0|[1-9]\d*|[-+]\d+)$/.test(text) ? BigInt(text) : undefined;
  return integer !== undefined && integer >= -INT64 && integer < INT64 ? integer : text;
}

/** No message quotes a value, or a word that may be the rest of one: either may be a secret. */
class AssignmentReader {
  #at = 0;
  #lastKey?: string;

  constructor(
    private readonly flag: SetFlag,
    private readonly text: string,
  ) {}

  readAll(): Assignment[] {
    const all: Assignment[] = [];
    while (this.#at < this.text.length) {
      const path = this.#path();
      this.#lastKey = formatPath(path);
      all.push({ path, value: this.#value() });
    }
    return all;
  }

  #fail(problem: string): never {
    throw new InputError(`${this.flag}: ${problem}`);
  }

  /** Reads past the first of the `stops`, which is undefined at the end of the text. */
  #until(stops: string): [word: string, stop: string | undefined] {
    let word = '';
    while (this.#at < this.text.length) {
      const character = this.text.charAt(this.#at++);
      if (stops.includes(character)) return [word, character];
      word += character === '\\' && this.flag !== '--set-literal' ? this.text.charAt(this.#at++) : character;
    }
    return [word, undefined];
  }

  #takes(character: string): boolean {
    if (this.text[this.#at] !== character) return false;
    this.#at += 1;
    return true;
  }

  #path(): Assignment['path'] {
    const path: Assignment['path'] = [];
    for (let depth = 0; depth <= DEEPEST; depth += 1) {
      const [key, stop] = this.#until(this.flag === '--set-literal' ? '=[.' : '=[.,');
      if (stop === undefined || stop === ',') this.#failWithoutValue();
      if (key === '') this.#fail('a key is empty');
      path.push(key);
      if ((stop === '[' ? this.#indexes(path) : stop) === '=') return path;
    }
    return this.#fail(`a key is nested more than ${DEEPEST} deep`);
  }

  #failWithoutValue(): never {
    if (this.#lastKey === undefined) this.#fail('a key has no value: write key=value');
    this.#fail(
      `what follows the value of ${this.#lastKey} is not key=value. In a value, write a comma as \\,`,
    );
  }

  /** Returns the character after the last index. */
  #indexes(path: Assignment['path']): string {
    for (let count = 0; count <= DEEPEST; count += 1) {
      const [digits] = this.#until(']');
      if (!/^\+?\d+$/.test(digits) || Number(digits) > HIGHEST_INDEX)
        this.#fail(`the index of ${formatPath(path)} must be a number from 0 to ${HIGHEST_INDEX}`);
      path.push(Number(digits));
      const [extra, stop] = this.#until('[.=');
      if (extra !== '' || stop === undefined)
        this.#fail(`${formatPath(path)} must be followed by "=", "." or "["`);
      if (stop !== '[') return stop;
    }
    return this.#fail(`a key is nested more than ${DEEPEST} deep`);
  }

  #value(): ChartValue {
    if (this.flag === '--set-literal') return this.#until('')[0];
    if (this.flag === '--set-json') return this.#json();
    const convert = this.flag === '--set' ? typed : String;
    if (!this.#takes('{')) return convert(this.#until(',')[0]);
    const items: ChartValue[] = [];
    for (let stop: string | undefined; stop !== '}';) {
      const [item, next] = this.#until(',}');
      stop = next ?? this.#fail(`the list for ${this.#lastKey} must end with "}"`);
      items.push(convert(item));
    }
    this.#takes(',');
    return items;
  }

  /** The value ends at the first comma that is outside its strings and brackets. */
  #json(): ChartValue {
    const rest = this.text.slice(this.#at);
    let [depth, end] = [0, rest.length];
    for (const { 0: token, index } of rest.matchAll(JSON_TOKEN)) {
      depth += Number(token === '[' || token === '{') - Number(token === ']' || token === '}');
      if (token !== ',' || depth !== 0) continue;
      end = index;
      break;
    }
    this.#at += end + 1;
    try {
      return JSON.parse(rest.slice(0, end).trim() || 'null') as ChartValue;
    } catch {
      return this.#fail(`the value of ${this.#lastKey} is not valid JSON`);
    }
  }
}

export function readAssignments(flag: SetFlag, text: string): Assignment[] {
  return new AssignmentReader(flag, text).readAll();
}

/** Returns a copy of the values with the assignment made. A list grows as needed, with nulls. */
export function assign(values: ChartValues, { path, value }: Assignment, flag: SetFlag): ChartValues {
  const at = (old: ChartValue, depth: number): ChartValue => {
    const step = path[depth];
    if (step === undefined) return value;
    if (typeof step === 'number' && (old === null || Array.isArray(old))) {
      const list = Array.from(
        { length: Math.max(old?.length ?? 0, step + 1) },
        (_, index) => old?.[index] ?? null,
      );
      return list.with(step, at(list[step] ?? null, depth + 1));
    }
    // Helm replaces an item of a list that is not a map, but not an entry of a map.
    if (
      typeof step === 'string' &&
      (old === null || isValueMap(old) || typeof path[depth - 1] === 'number')
    ) {
      const map = isValueMap(old) ? { ...old } : {};
      setEntry(map, step, at(entryOf(map, step) ?? null, depth + 1));
      return map;
    }
    const kind = typeof step === 'number' ? 'list' : 'map';
    throw new InputError(
      `${flag}: cannot set ${formatPath(path)}, because ${formatPath(path.slice(0, depth))} is not a ${kind}`,
    );
  };
  return at(values, 0) as ChartValues;
}
