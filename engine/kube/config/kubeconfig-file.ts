// Reads kubeconfig files and merges them as kubectl does.
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { decodeText } from '../../util/decode-text.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';

/** One map of a kubeconfig. Its errors say where the fault is and never quote a value, which may be a secret. */
export class Section {
  private readonly fields: JsonObject;

  constructor(
    value: Json | undefined,
    readonly file: string,
    private readonly place = '',
  ) {
    if (value !== undefined && value !== null && !isJsonObject(value)) throw this.error('expected a map');
    this.fields = value ?? {};
  }

  error(problem: string): InputError {
    return new InputError(`kubeconfig ${this.file}: ${this.place}${problem}`);
  }

  raw(key: string): Json | undefined {
    return Object.hasOwn(this.fields, key) ? (this.fields[key] ?? undefined) : undefined;
  }

  keys(): string[] {
    return Object.keys(this.fields);
  }

  /** As in kubectl, empty means not set. */
  text(key: string): string | undefined {
    const value = this.raw(key);
    if (typeof value === 'object') throw this.error(`${key} must be a string`);
    return value === undefined || value === '' ? undefined : String(value);
  }

  flag(key: string): boolean {
    const value = this.text(key) ?? 'false';
    if (/^(true|yes|y|on)$/i.test(value)) return true;
    if (/^(false|no|n|off)$/i.test(value)) return false;
    throw this.error(`${key} must be true or false`);
  }

  texts(key: string): string[] {
    return this.list(key).map((item) => new Section({ [key]: item }, this.file, this.place).text(key) ?? '');
  }

  section(key: string, place = `${this.place}${key}: `): Section {
    return new Section(this.raw(key), this.file, place);
  }

  sections(key: string): Section[] {
    return this.list(key).map(
      (item, index) => new Section(item, this.file, `${this.place}${key}[${index}]: `),
    );
  }

  /** Paths are relative to the file that holds them. */
  path(key: string): string | undefined {
    const path = this.text(key);
    return path && resolve(dirname(this.file), path);
  }

  /** Returns the decoded KEY-data, or else the content of the file that KEY names. */
  content(key: string): string | undefined {
    const data = this.text(`${key}-data`);
    if (data) return Buffer.from(data, 'base64').toString();
    const path = this.path(key);
    try {
      return path && decodeText(readFileSync(path), path);
    } catch (error) {
      throw this.error(`cannot read ${key}: ${messageOf(error)}`);
    }
  }

  private list(key: string): Json[] {
    const value = this.raw(key) ?? [];
    if (!Array.isArray(value)) throw this.error(`${key} must be a list`);
    return value;
  }
}

/** The merged entries of one or more kubeconfig files, by name. */
export interface Kubeconfig {
  files: string[];
  currentContext?: string;
  cluster: Map<string, Section>;
  user: Map<string, Section>;
  context: Map<string, Section>;
}

/** The first file to set a name, or the current context, wins. Files that do not exist are skipped. */
export async function mergeKubeconfigs(paths: string[]): Promise<Kubeconfig> {
  const merged: Kubeconfig = { files: [], cluster: new Map(), user: new Map(), context: new Map() };
  for (const file of new Set(paths.map((path) => resolve(path)))) {
    const text = readText(file);
    if (text === undefined) continue;
    const root = new Section(await parse(text, file), file);
    if ((root.text('kind') ?? 'Config') !== 'Config') throw root.error('its kind is not Config');
    merged.files.push(file);
    merged.currentContext ??= root.text('current-context');
    for (const kind of ['cluster', 'user', 'context'] as const) {
      merged[kind] = new Map([...entriesOf(root, kind), ...merged[kind]]);
    }
  }
  return merged;
}

function entriesOf(root: Section, kind: string): Map<string, Section> {
  const entries = new Map<string, Section>();
  for (const entry of root.sections(`${kind}s`)) {
    const name = entry.text('name') ?? '';
    const label = `${kind} ${JSON.stringify(name)}`;
    if (entries.has(name)) throw root.error(`${label} is defined twice`);
    entries.set(name, entry.section(kind, `${label}: `));
  }
  return entries;
}

/** Returns undefined if the file does not exist. */
export function readText(file: string): string | undefined {
  try {
    return decodeText(readFileSync(file), file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    if (error instanceof InputError) throw error;
    throw new InputError(`cannot read kubeconfig ${file}: ${messageOf(error)}`);
  }
}

async function parse(text: string, file: string): Promise<Json> {
  const { LineCounter, parseDocument } = await import('yaml');
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, uniqueKeys: false, logLevel: 'silent' });
  const [fault] = document.errors;
  if (fault) {
    // The parser's own message may quote a token.
    const { line, col } = lineCounter.linePos(fault.pos[0]);
    const cause = fault.code.toLowerCase().replaceAll('_', ' ');
    throw new InputError(`kubeconfig ${file}:${line}:${col}: not valid YAML (${cause})`);
  }
  try {
    return document.toJS() as Json;
  } catch {
    throw new InputError(`kubeconfig ${file}: an alias or a merge key cannot be resolved`);
  }
}
