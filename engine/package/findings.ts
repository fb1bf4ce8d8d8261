// This module collects the errors and warnings about a package, each with its file and line.
import { positionOf, type Place, type SourceError } from '../template/source.ts';
import { InputError } from '../util/errors.ts';

/** An error makes every command refuse the package. A warning does not. */
export type Severity = 'error' | 'warning';

/** A finding is one problem, as `package verify -o json` prints it. */
export interface Finding {
  severity: Severity;
  /** A stable name for the kind of problem. */
  check: string;
  message: string;
  /** Relative to the package. */
  file: string;
  line: number;
  column: number;
  /** The text of that line. */
  source: string;
}

const MOST_IN_A_MESSAGE = 20;
const LONGEST_SOURCE = 1000;

/** This collects problems, and keeps each only once. */
export class Findings {
  #found = new Map<string, Finding>();
  #folder = '';

  /** Returns a view of the same collection that adds a child package's folder to each file name. */
  within(reference: string): Findings {
    const child = new Findings();
    child.#found = this.#found;
    child.#folder = `${this.#folder}${reference.replace(/\/$/, '')}/`;
    return child;
  }

  error(check: string, place: Place, message: string): void {
    this.report('error', check, { place, problem: message });
  }

  warn(check: string, place: Place, message: string): void {
    this.report('warning', check, { place, problem: message });
  }

  report(
    severity: Severity,
    check: string,
    { place, problem }: Pick<SourceError, 'place' | 'problem'>,
  ): void {
    const { line, column, lineText } = positionOf(place);
    const file = this.#folder + (place.source.name ?? 'operator.yaml');
    this.#add({
      severity,
      check,
      message: problem,
      file,
      line,
      column,
      source: lineText.slice(0, LONGEST_SOURCE),
    });
  }

  hasError(place: Place): boolean {
    const { line, column } = positionOf(place);
    const file = this.#folder + (place.source.name ?? 'operator.yaml');
    return [...this.#found.values()].some(
      (each) =>
        each.severity === 'error' && each.file === file && each.line === line && each.column === column,
    );
  }

  #add(finding: Finding): void {
    const key = formatFinding(finding);
    if (this.#found.get(key)?.severity !== 'error') this.#found.set(key, finding);
  }

  /** All findings, sorted by file and line. */
  get all(): Finding[] {
    return [...this.#found.values()].sort(
      (a, b) => Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line || a.column - b.column,
    );
  }

  /** Returns one InputError that lists the errors, without those of the check `except`. */
  toError(except?: string): InputError | undefined {
    const lines = this.all
      .filter(({ severity, check }) => severity === 'error' && check !== except)
      .map(formatFinding);
    const rest = lines.splice(MOST_IN_A_MESSAGE);
    if (rest.length > 0) lines.push(`and ${rest.length} more: kplan package verify lists them all`);
    return lines.length > 0 ? new InputError(lines.join('\n')) : undefined;
  }
}

export function formatFinding({ file, line, column, message }: Finding): string {
  return `${file}:${line}:${column}: ${message}`;
}
