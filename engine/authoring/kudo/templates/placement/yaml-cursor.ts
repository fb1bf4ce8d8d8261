// Scans a template's YAML to find out what kind of scalar each value is printed in.
import type { BlankPiece, Piece } from '../pieces.ts';

/** Where in the YAML a value is printed. */
export interface Spot {
  /** `node`: it is a whole unquoted value. `plain`: a part of one. */
  style: 'node' | 'plain' | 'key' | 'quoted' | 'block' | 'comment';
  /** The nearest key before it, and the column of the key or dash that it belongs to. */
  key: string;
  parent: number;
  column: number;
  opensLine: boolean;
  /** What else stands at its column, so that it can only add entries there. */
  among?: 'list' | 'map' | 'loop';
  /** The text around it in its scalar, with `?` for each value. */
  scalar: string;
  /** In a block scalar, the indentation that YAML strips. */
  contentIndent: number;
  /** More of its scalar comes after it. */
  followed: boolean;
}

/** The `|` or `>` of a block scalar. */
export interface Header {
  piece: Piece;
  offset: number;
  chomps: string;
}

type Mode = 'between' | 'property' | 'plain' | '"' | "'" | 'escape' | 'comment' | 'header' | 'block';

/** Whether the line that begins here is known to be neither a key nor a list item. */
function isBareText(text: string, from: number): boolean {
  const end = text.indexOf('\n', from);
  return end >= 0 && !/^-\s|:\s/.test(text.slice(from, end + 1));
}

/**
 * Follows YAML a character at a time, only far enough to tell what kind of scalar it is in.
 * A real parser cannot, for the text has gaps and branches. A copy follows each branch.
 */
export class YamlCursor {
  mode: Mode = 'between';
  column = 0;
  opensLine = true;
  lastLineBlank = false;
  parent = -1;
  awaitsValue = false;
  flowDepth = 0;
  key = '';
  scalar = '';
  scalarColumn = 0;
  /** Counts scalars, to tell whether two places lie in the same one. */
  scalars = 0;
  header?: Header;
  contentIndent = -1;
  /** Whether the last entry at each column was a list item or a key. */
  entries: Record<number, 'list' | 'map'> = {};
  /** The values in the current scalar. */
  spots: Spot[] = [];
  /** Blank lines since the last text. They matter only if their scalar continues. */
  blanks: BlankPiece[] = [];
  /** Shared by all copies. */
  readonly neededBlanks = new Map<BlankPiece, number>();
  readonly unterminated = new Set<Header>();

  copy(): YamlCursor {
    const lists = { entries: { ...this.entries }, spots: [...this.spots], blanks: [...this.blanks] };
    return Object.assign(new YamlCursor(), this, lists);
  }

  /** `endsInSpace`: whether white space, rather than a value, may follow the text. */
  readText(piece: Piece, text: string, endsInSpace: boolean): void {
    for (let at = 0; at < text.length; at++) {
      const character = text.charAt(at);
      if (character === '\n') this.#endLine();
      else if (this.column === 0 && text.startsWith('---', at)) this.endDocument();
      else if (!this.opensLine || !' \t'.includes(character)) {
        const spaceFollows = /\s/.test(text[at + 1] ?? (endsInSpace ? ' ' : 'x'));
        if (this.opensLine) this.#beginLine(character, spaceFollows, isBareText(text, at));
        this.#read(character, spaceFollows, text[at - 1]);
        if (this.mode === 'header' && '|>'.includes(character)) this.#readHeader(piece, text, at);
      }
      if (character !== '\n') this.column++;
    }
  }

  readBlank(blank: BlankPiece): void {
    this.blanks.push(blank);
    const holdsSpaces = this.contentIndent >= 0 && blank.width > this.contentIndent;
    if (this.mode === 'block' && (holdsSpaces || this.header?.chomps === '+')) this.keepBlanks();
    this.#endLine();
  }

  readValue(): Spot {
    const { opensLine, column } = this;
    const awaited = this.awaitsValue;
    if (opensLine) this.#beginLine('?', false, false);
    const isNode = this.mode === 'between';
    this.#read('?', false, undefined);
    const styles: Partial<Record<Mode, Spot['style']>> = {
      plain: 'plain',
      block: 'block',
      comment: 'comment',
    };
    const spot: Spot = {
      style: isNode ? 'node' : (styles[this.mode] ?? 'quoted'),
      among: opensLine && !awaited ? this.entries[column] : undefined,
      key: this.key,
      parent: this.parent,
      scalar: this.scalar,
      contentIndent: this.contentIndent,
      followed: false,
      column,
      opensLine,
    };
    this.spots.push(spot);
    this.column++;
    return spot;
  }

  keepBlanks(): void {
    for (const blank of this.blanks) {
      const holdsSpaces =
        this.mode === 'block' && this.contentIndent >= 0 && blank.width > this.contentIndent;
      this.neededBlanks.set(
        blank,
        Math.max(this.neededBlanks.get(blank) ?? 0, holdsSpaces ? blank.width : 0),
      );
    }
    this.blanks = [];
  }

  /** KUDO cuts a file before the line break that precedes `---`, so a block scalar there has none at its end. */
  endDocument(): void {
    if (this.mode === 'block' && this.header?.chomps === '' && !this.lastLineBlank)
      this.unterminated.add(this.header);
    Object.assign(this, { mode: 'property', opensLine: false, parent: -1, flowDepth: 0, awaitsValue: false });
    Object.assign(this, { entries: {}, spots: [], blanks: [], key: '' });
  }

  #endLine(): void {
    if (this.mode === 'header') this.mode = 'block';
    else if (this.mode === 'escape') this.mode = '"';
    else if (this.mode === 'comment' || this.mode === 'property') this.mode = 'between';
    this.lastLineBlank = this.opensLine;
    this.opensLine = true;
    this.column = 0;
  }

  #beginLine(character: string, spaceFollows: boolean, bareText: boolean): void {
    this.opensLine = false;
    if (this.#continuesScalar(character, bareText)) {
      if (this.mode === 'block' && this.contentIndent < 0) this.contentIndent = this.column;
      return this.keepBlanks();
    }
    this.mode = 'between';
    this.blanks = [];
    if (character === '#') return;
    const entry = character === '-' && spaceFollows ? 'list' : 'map';
    for (const spot of this.spots.filter(({ opensLine, column }) => opensLine && column === this.column))
      if (entry === 'list' || spot.column > spot.parent) spot.among ??= character === '?' ? 'loop' : entry;
    this.spots = [];
  }

  #continuesScalar(character: string, bareText: boolean): boolean {
    if (this.mode === 'block') return this.column > this.parent && this.column >= this.contentIndent;
    if (this.mode !== 'plain') return this.mode !== 'between';
    // A value that opens its line may be a whole block of YAML, which a key or an item does not continue.
    const mayBeBlock = !bareText && this.spots.some((spot) => spot.style === 'node' && spot.opensLine);
    return character !== '#' && !mayBeBlock && (this.column > this.parent || this.flowDepth > 0);
  }

  #readHeader(piece: Piece, text: string, offset: number): void {
    const indicators = /^[-+\d]{0,2}/.exec(text.slice(offset + 1, offset + 3))?.[0] ?? '';
    const width = /\d/.exec(indicators)?.[0];
    this.header ??= { piece, offset, chomps: indicators.replace(/\d/g, '') };
    if (width) this.contentIndent = Math.max(this.parent, 0) + Number(width);
  }

  #read(character: string, spaceFollows: boolean, before: string | undefined): void {
    if (this.mode === 'between') this.#readIndicator(character, spaceFollows);
    else if (this.mode === 'plain') this.#readPlain(character, spaceFollows, before);
    else if (this.mode === 'block') for (const spot of this.spots.splice(0)) spot.followed = true;
    else if (this.mode === 'escape') this.mode = '"';
    else if (this.mode === '"' && character === '\\') this.mode = 'escape';
    else if (this.mode === character || (this.mode === 'property' && character === ' '))
      this.mode = 'between';
  }

  #readIndicator(character: string, spaceFollows: boolean): void {
    if (' \t'.includes(character) || (character === ',' && this.flowDepth > 0)) return;
    if (character === '#') this.mode = 'comment';
    else if ('&!'.includes(character)) this.mode = 'property';
    else if (character === '-' && spaceFollows) this.#beginEntry('list', this.column);
    else if (character === ':' && (spaceFollows || this.flowDepth > 0))
      this.#beginEntry('map', this.scalarColumn);
    else if ('[]{}'.includes(character)) {
      this.flowDepth = Math.max(this.flowDepth + ('[{'.includes(character) ? 1 : -1), 0);
      this.awaitsValue = false;
    } else this.#beginScalar(character);
  }

  #beginEntry(entry: 'list' | 'map', column: number): void {
    Object.assign(this, { mode: 'between', awaitsValue: true, spots: [] });
    if (this.flowDepth > 0) return;
    this.parent = column;
    this.entries[column] = entry;
  }

  #beginScalar(character: string): void {
    Object.assign(this, { scalar: character, scalarColumn: this.column, awaitsValue: false, spots: [] });
    Object.assign(this, { header: undefined, contentIndent: -1, scalars: this.scalars + 1 });
    if (character === '"' || character === "'") this.mode = character;
    else this.mode = '|>'.includes(character) ? 'header' : 'plain';
  }

  #readPlain(character: string, spaceFollows: boolean, before: string | undefined): void {
    if (' \t'.includes(character)) return;
    if (character === '#' && before === ' ') this.mode = 'comment';
    else if (character === ':' && spaceFollows) {
      for (const spot of this.spots) spot.style = 'key';
      this.key = this.scalar;
      this.#beginEntry('map', this.scalarColumn);
    } else if (this.flowDepth > 0 && ',]}'.includes(character)) {
      this.mode = 'between';
      this.#readIndicator(character, spaceFollows);
    } else {
      if (this.scalar.length < 64) this.scalar += before === ' ' ? ` ${character}` : character;
      this.spots = this.spots.slice(-20);
      for (const spot of this.spots)
        Object.assign(spot, { style: 'plain', scalar: this.scalar, followed: true });
    }
  }
}
