// Reads the values in KUDO's YAML files, with errors that name the line.
import type { Path } from '../../template/data.ts';
import { lastAtOrBefore, lineStarts } from '../../template/source.ts';
import { readYamlDocuments, type YamlDocument } from '../../template/yaml/read.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';
import type { Place } from './findings.ts';

/** A value in a KUDO file, with its position. As in KUDO, null counts as absent. */
export class Field {
  readonly value: Json;
  readonly #file: string;
  readonly #document: YamlDocument | undefined;
  readonly #path: Path;

  private constructor(value: Json | undefined, file: string, document: YamlDocument | undefined, path: Path) {
    this.value = value ?? null;
    this.#file = file;
    this.#document = document;
    this.#path = path;
  }

  static parse(file: string, text: string): Field {
    const [document] = readYamlDocuments(text, file);
    return new Field(document?.value, file, document, []);
  }

  get place(): Place {
    const found = this.#document?.place(this.#path);
    return { file: this.#file, line: found ? lastAtOrBefore(lineStarts(found.source), found.offset) + 1 : 1 };
  }

  /** The comment lines above it, without their `#`. */
  get comment(): string | undefined {
    if (!this.#document) return undefined;
    const { source } = this.#document;
    const starts = lineStarts(source);
    const comments: string[] = [];
    for (let line = this.place.line - 2; line >= 0; line--) {
      const text = source.text.slice(starts[line], starts[line + 1]).trim();
      if (text.startsWith('#')) comments.push(text.slice(1));
      else if (text !== '') break;
    }
    return comments.reverse().join('\n') || undefined;
  }

  /** A scalar as it was written: `1.10`, not 1.1. */
  get spelling(): string | undefined {
    return this.value === null ? undefined : (this.#document?.spelling(this.#path) ?? this.optionalText());
  }

  error(message: string): InputError {
    return new InputError(`${this.#file}:${this.place.line}: ${message}`);
  }

  get(key: string): Field {
    const map = this.#map();
    return this.#child(Object.hasOwn(map, key) ? map[key] : null, key);
  }

  keys(): string[] {
    return Object.keys(this.#map());
  }

  items(): Field[] {
    if (this.value === null) return [];
    if (!Array.isArray(this.value)) throw this.#mustBe('a list');
    return this.value.map((item, at) => this.#child(item, at));
  }

  /** Returns a scalar as KUDO passes it on: `true` and `3` become text. */
  optionalText(): string | undefined {
    if (typeof this.value !== 'object') return String(this.value);
    if (this.value !== null) throw this.#mustBe('text');
    return undefined;
  }

  text(): string {
    const text = this.optionalText();
    if (!text) throw this.#mustBe('given');
    return text;
  }

  #mustBe(what: string): InputError {
    const name = this.#path.findLast((step) => typeof step === 'string') ?? 'the file';
    return this.error(
      `${typeof this.#path.at(-1) === 'number' ? 'each item of ' : ''}${name} must be ${what}`,
    );
  }

  #map(): JsonObject {
    if (this.value !== null && !isJsonObject(this.value)) throw this.#mustBe('a map');
    return this.value ?? {};
  }

  #child(value: Json | undefined, step: string | number): Field {
    return new Field(value, this.#file, this.#document, [...this.#path, step]);
  }
}
