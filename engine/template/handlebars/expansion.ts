// Holds a template's output before YAML parsing, with the values kept apart from the text.
import { InputError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import type { Budget } from '../budget.ts';
import { asText, sizeOf } from '../data.ts';
import { lastAtOrBefore, SourceError, type Place } from '../source.ts';
import { isSecret, type Value } from '../value.ts';

// Tokens are marked with two Unicode noncharacters. A template may not contain them, and YAML reads them as
// letters.
const TOKEN = /\uFDD0(\d+)\uFDD1/g;
const ONLY_TOKEN = /^\uFDD0(\d+)\uFDD1$/;

interface Slot {
  value: Value;
  place: Place;
}

/** A template's text with a token wherever a value goes, so that no value can affect how the text parses. */
export class Expansion {
  readonly #budget: Budget;
  readonly #slots: Slot[] = [];
  readonly #chunks: string[] = [];
  readonly #starts: number[] = [];
  readonly #places: Place[] = [];
  #length = 0;
  /** The indentation of the partials being expanded, which is put before each line. */
  indent = '';

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  get text(): string {
    return this.#chunks.join('');
  }

  get atLineStart(): boolean {
    return this.#chunks.at(-1)?.endsWith('\n') ?? true;
  }

  /** The expressions whose values were made from a secret. */
  get secretPlaces(): Place[] {
    return this.#slots.filter(({ value }) => isSecret(value)).map(({ place }) => place);
  }

  addText(text: string, place: Place): void {
    let { offset } = place;
    for (const line of this.indent ? text.split(/(?<=\n)/) : [text]) {
      if (line === '') continue;
      if (this.indent && this.atLineStart && line !== '\n') this.#append(this.indent, { ...place, offset });
      this.#append(line, offset === place.offset ? place : { ...place, offset });
      offset += line.length;
    }
  }

  addValue(value: Value, place: Place): void {
    this.#budget.write(place, sizeOf(value.json));
    this.addText(`\uFDD0${this.#slots.push({ value, place }) - 1}\uFDD1`, place);
  }

  dropFinalNewline(): void {
    const last = this.#chunks.at(-1);
    if (!last?.endsWith('\n')) return;
    this.#chunks[this.#chunks.length - 1] = last.slice(0, -1);
    this.#length--;
  }

  get length(): number {
    return this.#length;
  }

  /** Maps an offset in `text` to the place in the template that produced it. */
  locate(offset: number): Place | undefined {
    const index = lastAtOrBefore(this.#starts, offset);
    const place = this.#places[index];
    if (!place || this.#chunks[index]?.startsWith('\uFDD0')) return place;
    return {
      ...place,
      offset: Math.min(place.offset + offset - (this.#starts[index] ?? 0), place.source.text.length),
    };
  }

  /** Puts the values into a piece of `text`. With `keepType`, a lone token gives its value as it is. */
  fill(text: string, keepType: boolean, onSecret?: (place: Place) => void): Json {
    const take = ({ value, place }: Slot): Json => {
      if (isSecret(value)) onSecret?.(place);
      return value.json;
    };
    const whole = keepType ? this.#slots[Number(ONLY_TOKEN.exec(text)?.[1])] : undefined;
    if (whole) return typeof whole.value.json === 'object' ? structuredClone(take(whole)) : take(whole);
    return text.replaceAll(TOKEN, (token, index: string) => {
      const slot = this.#slots[Number(index)];
      return slot ? textOf(take(slot), slot.place) : token;
    });
  }

  #append(text: string, place: Place): void {
    this.#budget.write(place, text.length);
    this.#chunks.push(text);
    this.#starts.push(this.#length);
    this.#places.push(place);
    this.#length += text.length;
  }
}

export function hasToken(text: string): boolean {
  return text.includes('\uFDD0');
}

function textOf(value: Json, place: Place): string {
  try {
    return asText(value);
  } catch (error) {
    throw error instanceof InputError ? new SourceError(place, error.message) : error;
  }
}
