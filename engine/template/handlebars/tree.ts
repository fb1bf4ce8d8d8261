// Defines the syntax tree of a template, which covers the part of Handlebars that kplan accepts.
import type { Json } from '../../util/json.ts';
import type { Place } from '../source.ts';

/** Reads a value by name, as in `params.REPLICAS`. */
export interface PathExpression {
  kind: 'path';
  place: Place;
  /**
   * Where the path starts: `name` for a.b, `this` for this.a or ../a, `loop` for @index, `root` for @root.a.
   */
  from: 'name' | 'this' | 'loop' | 'root';
  /** The number of leading `../` segments. */
  up: number;
  parts: string[];
  text: string;
}

/** Calls a helper, as in `add params.X 1`. */
export interface CallExpression {
  kind: 'call';
  place: Place;
  helper: string;
  args: Expression[];
}

/** Anything that gives a value inside a tag. */
export type Expression = PathExpression | CallExpression | { kind: 'literal'; place: Place; value: Json };

/** The literal text between tags. */
export interface TextNode {
  kind: 'text';
  place: Place;
  text: string;
}

/** A block such as `{{#if x}}...{{else}}...{{/if}}`. */
export interface BlockNode {
  kind: 'if' | 'unless' | 'each' | 'with';
  place: Place;
  subject: Expression;
  /** The names from `as |value key|`. */
  names: string[];
  body: TemplateNode[];
  otherwise: TemplateNode[];
}

/** Includes a partial, as in `{{> name key=value}}`. */
export interface PartialNode {
  kind: 'partial';
  place: Place;
  name: string;
  context?: Expression;
  names: [string, Expression][];
  /** The tag's indentation, if it stands alone on its line. */
  indent?: string;
}

/** One piece of a template. */
export type TemplateNode =
  TextNode | BlockNode | PartialNode | { kind: 'value'; place: Place; value: Expression };
