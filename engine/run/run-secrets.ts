// Keeps the secret values of one run. The status shows outputs and forEach items masked, but later tasks need the
// true values. So each masked text stands for exactly one true value, which is stored in a Secret.
import { isOrdinaryValue } from '../api/secret-entries.ts';
import type { Scope } from '../template/scope.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';
import { hasMask, lastMaskNumber, mapText, MASK, numberMask, type Redact, Redactor } from '../util/redact.ts';

/** The true value behind one masked text. */
export type MaskedValue = {
  value: string | number;
  /** The parts of it that were masked. */
  parts: string[];
  /** If true, templates may use the value only where they may use a secret parameter. */
  secret: boolean;
};

/** The true values of a run, by the masked text that the status shows. */
export type MaskedValues = Record<string, MaskedValue>;

/** What is known of a run's secrets when an executor starts or resumes it. */
export interface RunSecretsOptions {
  /** The values to mask from the start. */
  values: Json[];
  /** What an earlier executor of this run stored. */
  masked: MaskedValues;
  /** The run's status as JSON, if an earlier executor wrote it. */
  recorded: string;
  /** Whether anyone who may view the Instance can read this text there anyway, as in the package. */
  isPublic(text: string): boolean;
  store(masked: MaskedValues): Promise<void>;
}

/** Masks values on their way into the status, and unmasks them for tasks and templates. */
export class RunSecrets {
  private readonly redactor: Redactor;
  private readonly byShown: Map<string, MaskedValue>;
  private readonly shownByValue = new Map<string | number, string>();
  /** These are masked only because their pod's Secrets could not be read. */
  private readonly doubtful = new Set<string>();
  private readonly firstNumber: number;
  private storedCount: number;
  private storing: Promise<void> = Promise.resolve();

  constructor(private readonly options: RunSecretsOptions) {
    this.byShown = new Map(Object.entries(options.masked));
    this.storedCount = this.byShown.size;
    this.redactor = new Redactor(options.values);
    for (const [shown, { value, parts, secret }] of this.byShown) {
      this.shownByValue.set(value, shown);
      this.redactor.add(parts);
      if (!secret) for (const part of parts) this.doubtful.add(part);
    }
    // A recorded mask whose value was lost must not come to stand for another value.
    this.firstNumber = lastMaskNumber(options.recorded) + 1;
  }

  readonly redact: Redact = (text) => this.redactor.redact(text);

  add(values: string[]): void {
    this.redactor.add(values);
  }

  /** Whether the text holds a value that is, or may be, a secret. */
  holds(text: string): boolean {
    return this.redactor.partsOf(text).some((part) => !this.options.isPublic(part));
  }

  /** Makes the value a secret from now on, and returns the mask that stands for all of it. See also `conceal`. */
  hide(value: Json): string {
    this.redactor.add([value]);
    const text = JSON.stringify(value);
    const parts = typeof value === 'string' ? [value] : this.redactor.partsOf(text);
    return this.shownByValue.get(text) ?? this.record(MASK, { value: text, parts, secret: true });
  }

  unhide(mask: string, what: string): Json {
    return JSON.parse(this.reveal(mask, what) as string) as Json;
  }

  /** Masks all outputs of a pod whose Secrets could not be read, because any of them may be a secret. */
  addDoubtful(outputs: JsonObject): void {
    const visit = (value: Json): void => {
      if (typeof value === 'object') return Object.values(value ?? {}).forEach(visit);
      const text = String(value);
      if (isOrdinaryValue(text) || this.redact(text) !== text) return;
      this.doubtful.add(text);
      this.redactor.add([text]);
    };
    visit(outputs);
  }

  /** Returns the value as the status may show it. Await `stored` before the status is written. */
  conceal<T extends Json>(value: T): T {
    return mapText(value, (text) => this.shownByValue.get(text) ?? this.maskOf(text)) as T;
  }

  private maskOf(value: string | number): string | number {
    const text = String(value);
    const masked = this.redact(text);
    // A mask that a program printed itself is recorded too, so that it is not mistaken for one whose value was lost.
    if (!hasMask(masked)) return value;
    const parts = this.redactor.partsOf(text);
    const secret = parts.some((part) => !this.doubtful.has(part) && !this.options.isPublic(part));
    return this.record(masked, { value, parts, secret });
  }

  private record(masked: string, entry: MaskedValue): string {
    let number = this.firstNumber;
    while (this.byShown.has(numberMask(masked, number))) number += 1;
    const shown = numberMask(masked, number);
    this.byShown.set(shown, entry);
    this.shownByValue.set(entry.value, shown);
    return shown;
  }

  /** Resolves once all that was concealed so far would survive a crash. */
  stored(): Promise<void> {
    const store = async (): Promise<void> => {
      const { size } = this.byShown;
      if (size === this.storedCount) return;
      await this.options.store(Object.fromEntries(this.byShown));
      this.storedCount = size;
    };
    this.storing = this.storing.then(store, store);
    return this.storing;
  }

  /** Returns the true value of what `conceal` has returned. */
  reveal(value: Json, what: string): Json {
    return mapText(value, (text) => {
      if (typeof text === 'number' || !hasMask(text)) return text;
      const found = this.byShown.get(text);
      if (found) return found.value;
      throw new InputError(
        `${what} is masked in the run's record, and its true value was not kept. Run the plan again from its start`,
      );
    });
  }

  private isSecret(value: Json): boolean {
    let secret = false;
    mapText(value, (text) => {
      secret ||= this.byShown.get(String(text))?.secret === true;
      return text;
    });
    return secret;
  }

  /** Returns one task's true outputs. A value that was lost fails only what reads it. */
  revealOutputs(outputs: JsonObject, task: string): JsonObject {
    const revealed: JsonObject = {};
    for (const [key, value] of Object.entries(outputs)) {
      const get = (): Json => this.reveal(value, `output ${key} of task ${task}`);
      Object.defineProperty(revealed, this.trueKey(key), { get, enumerable: true });
    }
    return revealed;
  }

  private trueKey(key: string): string {
    return String(this.byShown.get(key)?.value ?? key);
  }

  /** Returns the scope with the true outputs and item, and marks those that hold a secret. */
  revealScope(scope: Scope): Scope {
    const outputs = { ...scope.outputs };
    const secretOutputs: Record<string, string[]> = {};
    for (const [task, own] of Object.entries(outputs)) {
      if (!isJsonObject(own) || !hasMask(JSON.stringify(own))) continue;
      outputs[task] = this.revealOutputs(own, task);
      const keys = Object.entries(own).flatMap((entry) =>
        this.isSecret(entry) ? [this.trueKey(entry[0])] : [],
      );
      if (keys.length > 0) secretOutputs[task] = keys;
    }
    const { item } = scope;
    const secrets = { ...scope.secrets, outputs: secretOutputs, item: this.isSecret(item ?? null) };
    const revealed = { ...scope, outputs, secrets };
    return item === undefined ? revealed : { ...revealed, item: this.reveal(item, 'the forEach item') };
  }
}
