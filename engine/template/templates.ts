// The entry point for rendering: it turns a package's templates into objects, and fills in the strings of task
// specs.
import type { KubeObject } from '../api/kube-object.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';
import { memoize } from '../util/memo.ts';
import { didYouMean } from '../util/suggest.ts';
import { setOwn } from './data.ts';
import { expand, type Library, type Probe } from './handlebars/expand.ts';
import type { Expansion } from './handlebars/expansion.ts';
import { noSuchFile } from './handlebars/name-hints.ts';
import { parseTemplate } from './handlebars/parse-template.ts';
import { emptySurvey, survey, type Survey, type Surroundings } from './handlebars/survey.ts';
import type { TemplateNode } from './handlebars/tree.ts';
import { SecretLeakError, toManifests, type Manifest } from './manifests.ts';
import { UndeclaredError, type Declared } from './references.ts';
import type { Scope } from './scope.ts';
import { MalformedError, plainText, SourceError, type Place, type Source } from './source.ts';
import { parseYaml, type ParsedYaml } from './yaml/parse.ts';

interface Compiled {
  source: Source;
  nodes: TemplateNode[];
  survey: Survey;
  /** Parsed YAML by expanded text. That text holds tokens in place of values, so most renderings share it. */
  parses: Map<string, ParsedYaml>;
}

/** The files that templates are read from. */
export interface TemplateFiles {
  /** Text by path in the package. */
  texts: Readonly<Record<string, string>>;
  /** By path, the folder of the library that a file is imported from, for messages. */
  folders?: ReadonlyMap<string, string>;
}

const PARTIAL = /^((?:.*\/)?)_([^/]+?)(?:\.(?:ya?ml|tpl))?$/;
const PARSES_KEPT = 4;
const MANIFESTS = 'manifests/';

function under(folder: string, files: Readonly<Record<string, string>>): Map<string, string> {
  const entries = Object.entries(files).filter(([path]) => path.startsWith(folder));
  return new Map(entries.map(([path, text]) => [path.slice(folder.length), text]));
}

/** Returns the name of the partial at a path in the package, if there is one. */
export function partialAt(path: string): string | undefined {
  const name = path.slice('templates/'.length);
  return path.startsWith('templates/') && PARTIAL.test(name) ? name.replace(PARTIAL, '$1$2') : undefined;
}

function partialsAmong(paths: string[]): Map<string, string> {
  const partials = new Map<string, string>();
  for (const path of paths.filter((each) => PARTIAL.test(each))) {
    const name = path.replace(PARTIAL, '$1$2');
    const other = partials.get(name);
    if (other)
      throw new InputError(`templates/${other} and ${path} are both the partial ${name}: remove one`);
    partials.set(name, path);
  }
  return partials;
}

/** A package's templates and plain manifests. Each is parsed and checked on first use. */
export class Templates {
  /** The names that a task can list: paths under templates/ except the partials, and `manifests/NAME`. */
  readonly names: readonly string[];
  /** Paths under templates/, by the partial's name. */
  readonly partials: ReadonlyMap<string, string>;
  /** Text by path under files/. */
  readonly files: ReadonlyMap<string, string>;
  readonly declared: Declared;
  readonly #packageFiles: TemplateFiles['texts'];
  readonly #texts: ReadonlyMap<string, string>;
  /** Text by path in the package. */
  readonly #manifests: ReadonlyMap<string, string>;
  readonly #folders: TemplateFiles['folders'];
  readonly #library: Library & Surroundings;
  readonly #template = memoize(Infinity, (name) => this.#compile(this.#source(name)));
  readonly #manifest = memoize(Infinity, (name) =>
    readPlainManifest(this.shownPath(name), this.#manifests.get(name) ?? ''),
  );
  readonly #inline = memoize(2000, (text) => this.#compile({ text }));

  constructor(packageFiles: TemplateFiles['texts'], declared: Declared, folders?: TemplateFiles['folders']) {
    this.#packageFiles = packageFiles;
    this.#folders = folders;
    this.declared = declared;
    this.#texts = under('templates/', packageFiles);
    this.files = under('files/', packageFiles);
    const paths = [...this.#texts.keys()];
    // A package may have a folder templates/manifests/, whose files are listed in the same way.
    this.#manifests = new Map(
      Object.entries(packageFiles).filter(([path]) => path.startsWith(MANIFESTS) && !this.#texts.has(path)),
    );
    this.names = [...paths.filter((path) => !PARTIAL.test(path)), ...this.#manifests.keys()];
    this.partials = partialsAmong(paths);
    this.#library = {
      declared,
      partialNames: new Set(this.partials.keys()),
      fileNames: new Set(this.files.keys()),
      partial: memoize(Infinity, (name) => {
        const path = this.partials.get(name);
        return path === undefined ? undefined : parseTemplate(this.#source(path));
      }),
      file: (name) => this.#file(name),
    };
  }

  /** Returns the same templates, which may also read the outputs of these names. */
  withOutputsOf(names: string[]): Templates {
    const tasks = new Set([...this.declared.tasks, ...names]);
    return new Templates(this.#packageFiles, { ...this.declared, tasks }, this.#folders);
  }

  /** Returns the path in the package of a file that a task lists. */
  pathOf(name: string): string {
    return this.#manifests.has(name) ? name : `templates/${name}`;
  }

  /** Returns the path by which messages name a file that a task lists. It may lie in a library. */
  shownPath(name: string): string {
    const path = this.pathOf(name);
    return (this.#folders?.get(path) ?? '') + path;
  }

  /** Returns the text of a file that a task lists, if there is one. */
  textOf(name: string): string | undefined {
    return this.#manifests.get(name) ?? this.#texts.get(name);
  }

  /** Returns what keeps each template and partial from being parsed. */
  syntaxErrors(): SourceError[] {
    return [...this.#texts.keys()].flatMap((name) => {
      const {
        nodes,
        survey: { problems },
      } = this.#template(name);
      return nodes.length === 0 ? problems : [];
    });
  }

  /** A secret anywhere but in a Secret's data or stringData is an error. */
  renderObjects(name: string, scope: Scope): KubeObject[] {
    return this.renderManifests(name, scope).map(({ object, leaks: [leak] }) => {
      if (leak) throw leak;
      return object;
    });
  }

  /** Renders for verification: it returns objects with their places, and reports leaks without throwing. */
  renderManifests(name: string, scope: Scope, probe?: Probe): Manifest[] {
    if (this.#manifests.has(name)) return this.#manifest(name)();
    const template = this.#template(name);
    const expansion = this.#expand(template, scope, probe);
    const { text } = expansion;
    const locate = (offset: number): Place =>
      expansion.locate(offset) ?? { source: template.source, offset: 0 };
    const parsed = template.parses.get(text) ?? parseYaml(text, locate);
    if (template.parses.size >= PARSES_KEPT && !template.parses.has(text)) template.parses.clear();
    template.parses.set(text, parsed);
    return toManifests(parsed, locate, expansion);
  }

  /** Renders each string and key in a task's spec. A string that is exactly one expression keeps its type. */
  renderValue(value: Json, scope: Scope, options: { allowSecrets?: boolean } = {}): Json {
    if (typeof value === 'string') return this.#renderString(value, scope, { ...options, keepType: true });
    if (Array.isArray(value)) return value.map((item) => this.renderValue(item, scope, options));
    if (!isJsonObject(value)) return value;
    const rendered: JsonObject = {};
    for (const [written, item] of Object.entries(value)) {
      const key = this.renderText(written, scope);
      if (Object.hasOwn(rendered, key)) throw new InputError(`duplicate key ${key}`);
      setOwn(rendered, key, this.renderValue(item, scope, options));
    }
    return rendered;
  }

  renderText(text: string, scope: Scope, options: { allowSecrets?: boolean } = {}): string {
    return this.#renderString(text, scope, { ...options, keepType: false }) as string;
  }

  carriesSecret(value: Json, scope: Scope): boolean {
    if (typeof value === 'string')
      return value.includes('{{') && this.#expand(this.#inline(value), scope).secretPlaces.length > 0;
    return (
      typeof value === 'object' &&
      value !== null &&
      Object.values(value).some((item) => this.carriesSecret(item, scope))
    );
  }

  /** Returns what a template reads and what is wrong with it, in all of its branches. */
  survey(name: string): Survey {
    return this.#manifests.has(name) ? emptySurvey() : this.#template(name).survey;
  }

  surveyText(text: string): Survey {
    return this.#inline(text).survey;
  }

  /** Expands a spec string under a probe, for verification. */
  expandText(text: string, scope: Scope, probe: Probe): Expansion {
    return this.#expand(this.#inline(text), scope, probe);
  }

  #renderString(text: string, scope: Scope, options: { allowSecrets?: boolean; keepType: boolean }): Json {
    if (!text.includes('{{')) return text;
    const expansion = this.#expand(this.#inline(text), scope);
    return expansion.fill(expansion.text, options.keepType, (place) => {
      if (!options.allowSecrets) throw new SecretLeakError(place, SECRET_IN_SPEC);
    });
  }

  #expand(template: Compiled, scope: Scope, probe?: Probe): Expansion {
    const [problem] = template.survey.problems;
    // With a probe, undeclared names become placeholders, so that one mistake does not hide the next.
    if (problem && !(probe && template.survey.problems.every((each) => each instanceof UndeclaredError)))
      throw problem;
    return expand(template.nodes, scope, this.#library, probe);
  }

  #compile(source: Source): Compiled {
    try {
      const nodes = parseTemplate(source);
      return { source, nodes, survey: survey(nodes, this.#library), parses: new Map() };
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      return { source, nodes: [], survey: { ...emptySurvey(), problems: [error] }, parses: new Map() };
    }
  }

  #source(name: string): Source {
    const text = this.#texts.get(name);
    if (text === undefined)
      throw new InputError(`there is no templates/${name}${didYouMean(name, this.names)}`);
    return { name: this.shownPath(name), text: plainText(text) };
  }

  #file(name: string): string {
    const text = this.files.get(name);
    if (text === undefined) throw new InputError(noSuchFile(name, this.files.keys()));
    return isScript(name, text) ? text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n') : text;
  }
}

/** Parses once. Each call of the result gives new objects, since callers change them. */
function readPlainManifest(name: string, text: string): () => Manifest[] {
  const source = { name, text: plainText(text) };
  const locate = (offset: number): Place => ({ source, offset });
  // A failed download leaves an empty file. Accepting it would prune every object that the file held before.
  if (source.text.trim() === '')
    throw new MalformedError(locate(0), 'this manifest is empty: fetch it again, or take it out of its task');
  const parsed = parseYaml(source.text, locate);
  return () => toManifests(parsed, locate);
}

export const SECRET_IN_SPEC =
  "a secret may go only into a Secret, Exec's stdin or a child's secret parameter";

/** A script cannot run with Windows line ends, or with the byte order mark that a stored package may still have. */
export function isScript(name: string, text: string): boolean {
  return /\.(ba|z|k)?sh$/.test(name) || /^\uFEFF?#!/.test(text);
}
