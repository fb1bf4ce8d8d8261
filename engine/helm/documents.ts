// Splits Helm's output into documents where Helm does, and parses each as Helm does.
import { setImmediate } from 'node:timers/promises';
import { plainText, type Place, SourceError } from '../template/source.ts';
import { YamlConverter } from '../template/yaml/convert.ts';
import { parseYaml } from '../template/yaml/parse.ts';
import type { Signals } from '../util/abort.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject, type Json } from '../util/json.ts';
import { packFiles } from './archive.ts';
import { HELM_LIMITS, MIB, OBJECT_BYTES } from './limits.ts';
import { runHelm } from './process.ts';
import { findHelm } from './program.ts';

/** The text of one YAML document, and the file that it came from. */
export interface DocumentText {
  source: string;
  text: string;
}

const READER_CHART = {
  'Chart.yaml': '{apiVersion: v2, name: reader, version: 1.0.0}',
  'templates/read.yaml':
    '{{ range .Values.texts }}\n---\nread: {{ fromYaml . | toJson | b64enc }}\n{{ end }}',
};

/** A document with no `# Source:` line is from the same file as the one before it. */
export function splitDocuments(output: string, firstSource = ''): DocumentText[] {
  let source = firstSource;
  return plainText(output)
    .split(/(?<=^|\n)---/)
    .map((text) => {
      source = /^\n# Source: (.*)/.exec(text)?.[1] ?? source;
      return { source, text: text.replace(/^[ \t]+/, '') };
    })
    .filter(({ text }) => /^[ \t]*[^\s#]/m.test(text));
}

/** Returns undefined if our parser refuses the text. */
function parse({ source: name, text }: DocumentText): Json | undefined {
  if (text.length > OBJECT_BYTES)
    throw new InputError(`${name} yields an object of more than ${OBJECT_BYTES / MIB} MiB`);
  const source = { name, text };
  const locate = (offset: number): Place => ({ source, offset });
  try {
    const parsed = parseYaml(text, locate);
    return new YamlConverter(parsed, { locate, lastKeyWins: true }).convert(parsed.roots[0]);
  } catch (error) {
    if (error instanceof SourceError) return undefined;
    throw error;
  }
}

/** Helm's parser takes some YAML that the standard forbids, such as a quoted text that is not indented. */
async function parseWithHelm(
  documents: DocumentText[],
  signals: Signals,
  env?: NodeJS.ProcessEnv,
): Promise<Json[]> {
  const output = await runHelm({
    path: findHelm(env),
    archive: await packFiles(READER_CHART),
    releaseName: 'reader',
    values: { texts: documents.map(({ text }) => text) },
    flags: [],
    signals,
  });
  const answers = [...output.matchAll(/^read: (.*)/gm)];
  return documents.map(({ source }, index) => {
    const refuseInexact = (key: string, value: Json): Json => {
      const isInexact = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
      if (!isInexact || /^m(ax|in)imum$/.test(key)) return value;
      throw new InputError(`${source}: the number at ${key} cannot be sent exactly (the limit is 2^53)`);
    };
    const json = Buffer.from(answers[index]?.[1] ?? '', 'base64').toString();
    const value = JSON.parse(json || '{"Error":"it is not valid YAML"}', refuseInexact) as Json;
    if (isJsonObject(value) && typeof value.Error === 'string')
      throw new InputError(`${source}: ${value.Error}`);
    return value;
  });
}

/** Parses documents, and each text only once: a chart's CRDs can be megabytes, and are the same in every run. */
export class DocumentParser {
  private readonly known = new Map<string, string>();

  constructor(
    private readonly signals: Signals = [],
    private readonly env?: NodeJS.ProcessEnv,
  ) {}

  async parse(documents: DocumentText[]): Promise<Json[]> {
    const keyOf = ({ text }: DocumentText): string => text.replace(/^\n# Source: .*/, '').replace(/^\n+/, '');
    const refused: DocumentText[] = [];
    let bytes = 0;
    for (const document of documents) {
      if (!this.known.has(keyOf(document))) {
        const value = parse(document);
        if (value === undefined) refused.push(document);
        else this.known.set(keyOf(document), JSON.stringify(value));
        // The controller must renew its Lease meanwhile.
        await setImmediate();
      }
      bytes += this.known.get(keyOf(document))?.length ?? 0;
      if (bytes > HELM_LIMITS.outputBytes)
        throw new InputError(`its YAML expands to more than ${HELM_LIMITS.outputBytes / MIB} MiB`);
    }
    const values = refused.length > 0 ? await parseWithHelm(refused, this.signals, this.env) : [];
    for (const [index, document] of refused.entries())
      this.known.set(keyOf(document), JSON.stringify(values[index]));
    return documents.map((document) => JSON.parse(this.known.get(keyOf(document)) ?? 'null') as Json);
  }
}
