// Records how the templates use each parameter, as evidence for its type.
import type { Place } from '../findings.ts';
import {
  argumentsOf,
  type Expression,
  literalText,
  parameterName,
  partsOf,
} from '../templates/expression.ts';
import { allPieces, type Piece } from '../templates/pieces.ts';
import { layoutOf } from '../templates/placement/yaml-layout.ts';

/** The ways in which a package uses one parameter. */
export interface Uses {
  /** The keys of which it is the whole unquoted value. */
  keys: string[];
  comparedWith: string[];
  counted: boolean;
  toggles: boolean;
  /** The places where the package tests whether it is empty. */
  testedAt: Place[];
}

/** The uses of all parameters of one package. */
export class ParameterUses {
  readonly #byName = new Map<string, Uses>();

  of(name: string): Uses {
    const uses = this.#byName.get(name) ?? {
      keys: [],
      comparedWith: [],
      counted: false,
      toggles: false,
      testedAt: [],
    };
    this.#byName.set(name, uses);
    return uses;
  }

  /** The pieces must come from a translation in which every scalar parameter is text, as in KUDO. */
  record(file: string, pieces: Piece[], isManifest: boolean): void {
    for (const piece of allPieces(pieces)) {
      if (piece.kind !== 'block' && piece.kind !== 'value') continue;
      const place = { file, line: piece.tag.line };
      if (piece.kind === 'block' && piece.helper === 'if') this.#ofValue(piece.subject)?.testedAt.push(place);
      for (const part of partsOf(piece.kind === 'block' ? piece.subject : piece.value))
        this.#recordCall(part, place);
    }
    for (const [{ value }, { style, key }] of isManifest ? layoutOf(pieces).spots : [])
      if (style === 'node') this.#ofValue(value)?.keys.push(key);
  }

  #ofValue(value: Expression | undefined): Uses | undefined {
    const name = value && parameterName(value);
    return name === undefined ? undefined : this.of(name);
  }

  #recordCall(call: Expression, place: Place): void {
    const tested = [
      ...['and', 'or', 'not'].flatMap((helper) => argumentsOf(call, helper)),
      ...['ternary', 'default'].map((helper) => argumentsOf(call, helper)[0]),
    ];
    for (const value of tested) this.#ofValue(value)?.testedAt.push(place);
    const [compared, other] = [...argumentsOf(call, 'eq'), ...argumentsOf(call, 'ne')];
    const text = other && literalText(other);
    if (text !== undefined) this.#ofValue(compared)?.comparedWith.push(text);
    const counted = this.#ofValue(argumentsOf(call, 'int')[0]);
    if (counted) counted.counted = true;
  }
}
