// Collects the errors, warnings and deliberate changes that an import reports.

/** A line in the KUDO package. */
export interface Place {
  file: string;
  line: number;
}

/**
 * An `error` was not converted. A `warning` was converted but needs review. A `conversion` is a deliberate
 * change.
 */
export type Severity = 'error' | 'warning' | 'conversion';

/** One message of the import's report. */
export interface ImportFinding extends Place {
  severity: Severity;
  message: string;
}

/**
 * Something is valid in KUDO but cannot be expressed in kplan. A caller that knows the line catches and
 * reports it.
 */
export class Unconvertible extends Error {
  override name = 'Unconvertible';
}

/** The findings of one import. */
export class Findings {
  readonly #byKey = new Map<string, ImportFinding>();

  add(severity: Severity, { file, line }: Place, message: string): void {
    this.#byKey.set(JSON.stringify([file, line, message]), { severity, file, line, message });
  }

  /** KUDO ignores a key that it does not know, so a misspelt one has had no effect. */
  dropUnknownKeys(map: { keys(): string[]; get(key: string): { place: Place } }, known: string[]): void {
    for (const key of map.keys().filter((candidate) => !known.includes(candidate)))
      this.add('conversion', map.get(key).place, `${key} is left out: it means nothing to kplan`);
  }

  get all(): ImportFinding[] {
    return [...this.#byKey.values()];
  }
}
