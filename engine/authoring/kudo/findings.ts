/** A line in the KUDO package. */
export interface Place {
  file: string;
  line: number;
}

/** `error`: not converted. `warning`: converted, but worth a look. `conversion`: changed on purpose. */
export type Severity = 'error' | 'warning' | 'conversion';

export interface ImportFinding extends Place {
  severity: Severity;
  message: string;
}

/** Something valid in KUDO that kplan has no way to say. Whoever knows the line catches it. */
export class Unconvertible extends Error {
  override name = 'Unconvertible';
}

export class Findings {
  readonly #byKey = new Map<string, ImportFinding>();

  add(severity: Severity, { file, line }: Place, message: string): void {
    this.#byKey.set(JSON.stringify([file, line, message]), { severity, file, line, message });
  }

  /** KUDO passes over a key that it does not know, so a misspelt one has had no effect. */
  dropUnknownKeys(map: { keys(): string[]; get(key: string): { place: Place } }, known: string[]): void {
    for (const key of map.keys().filter((candidate) => !known.includes(candidate)))
      this.add('conversion', map.get(key).place, `${key} is left out: it means nothing to kplan`);
  }

  get all(): ImportFinding[] {
    return [...this.#byKey.values()];
  }
}
