// A parsed template: the part of Handlebars that kplan accepts.
import type { Json } from '../../util/json.ts';
import type { Place } from '../source.ts';

export interface PathExpression {
  kind: 'path';
  place: Place;
  /** `name`: a.b, `this`: this.a or ../a, `loop`: @index, `root`: @root.a */
  from: 'name' | 'this' | 'loop' | 'root';
  /** How many `../` lead it. */
  up: number;
  parts: string[];
  text: string;
}

export interface CallExpression {
  kind: 'call';
  place: Place;
  helper: string;
  args: Expression[];
}

export type Expression = PathExpression | CallExpression | { kind: 'literal'; place: Place; value: Json };

export interface TextNode {
  kind: 'text';
  place: Place;
  text: string;
}

export interface BlockNode {
  kind: 'if' | 'unless' | 'each' | 'with';
  place: Place;
  subject: Expression;
  /** From `as |value key|`. */
  names: string[];
  body: TemplateNode[];
  otherwise: TemplateNode[];
}

export interface PartialNode {
  kind: 'partial';
  place: Place;
  name: string;
  context?: Expression;
  names: [string, Expression][];
  /** Set when the tag stands alone on its line. */
  indent?: string;
}

export type TemplateNode =
  TextNode | BlockNode | PartialNode | { kind: 'value'; place: Place; value: Expression };
