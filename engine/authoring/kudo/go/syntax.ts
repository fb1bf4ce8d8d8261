// Defines the syntax tree of a Go template.

/** One argument or function name in a command. */
export type Operand =
  | { kind: 'literal'; value: string | number | boolean | null }
  | { kind: 'dot' }
  | { kind: 'variable'; name: string }
  | { kind: 'function'; name: string }
  | { kind: 'fields'; of: Operand; names: string[] }
  | { kind: 'pipeline'; pipeline: Pipeline };

/** Commands joined by `|`, whose result may be assigned to variables. */
export interface Pipeline {
  /** The variables before `:=` or `=`. */
  variables: string[];
  reassigns: boolean;
  commands: Operand[][];
}

/** Where an action stands, and how it was written. */
export interface Tag {
  line: number;
  /** The indentation of its line. */
  indent: number;
  source: string;
}

/** An `if`, `with` or `range` block. */
export interface BranchNode {
  kind: 'if' | 'with' | 'range';
  tag: Tag;
  pipeline: Pipeline;
  body: GoNode[];
  otherwise: GoNode[];
}

/** One piece of a Go template. */
export type GoNode =
  | { kind: 'text'; text: string }
  | { kind: 'comment'; tag: Tag; text: string }
  | { kind: 'action'; tag: Tag; pipeline: Pipeline }
  | { kind: 'template'; tag: Tag; name: string; pipeline?: Pipeline }
  | { kind: 'break' | 'continue'; tag: Tag }
  | BranchNode;

/** A parsed Go template file. */
export interface GoTemplate {
  file: string;
  nodes: GoNode[];
  definitions: Map<string, GoNode[]>;
}

/**
 * Marks a line that is blank only because an action that prints nothing stands on it.
 * YAML allows no NUL, so it cannot be the author's.
 */
export const TAG_LINE = '\0';
