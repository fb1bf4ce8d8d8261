// Checks a converted template. The converter guesses a value's place in the YAML from the text around it, and
// can be wrong. So each template is also rendered as Go would render it, and the two results are compared.
import type { Parameter } from '../../../package/package.ts';
import { childOf, formatPath, type Path } from '../../../template/data.ts';
import type { Scope } from '../../../template/scope.ts';
import { excerpt, SourceError } from '../../../template/source.ts';
import { Templates } from '../../../template/templates.ts';
import { parseYamlDocuments } from '../../../template/yaml/read.ts';
import { InputError } from '../../../util/errors.ts';
import { type Json, sameJson } from '../../../util/json.ts';
import { call, literal } from '../templates/expression.ts';
import { mapBranches, type Piece } from '../templates/pieces.ts';
import { writeHandlebars } from '../templates/write-handlebars.ts';

const SAMPLES: Record<string, Json> = {
  integer: 1,
  number: 1,
  quantity: 1,
  boolean: true,
  string: 'example',
};

function sampleScope(parameters: Parameter[]): Scope {
  const sample = ({ type = 'string', required }: Parameter): Json =>
    required === false ? null : (SAMPLES[type] ?? null);
  return {
    params: Object.fromEntries(parameters.map((one) => [one.name, one.default ?? sample(one)])),
    args: {},
    previous: null,
    instance: { name: 'example', namespace: 'default' },
    operator: { name: 'example', version: '1.0.0', appVersion: '1.0.0' },
    run: { id: 'example', plan: 'deploy' },
    outputs: {},
    state: {},
    platform: { kubernetesVersion: '1.30.0', clusterDomain: 'cluster.local', assignsUids: false },
    secrets: { params: [], args: [] },
  };
}

function asGoPrints(pieces: Piece[]): Piece[] {
  return pieces.map((piece) => {
    if (piece.kind === 'block') return mapBranches(piece, asGoPrints);
    if (piece.kind !== 'value' || !piece.indent) return piece;
    const margin = literal(`\n${' '.repeat(piece.indent)}`);
    return { ...piece, value: call('string', 'replace', piece.value, literal('\n'), margin) };
  });
}

function attempt(render: () => Json): Json | InputError {
  try {
    return render();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

function contrast(...values: (Json | undefined)[]): string {
  const [was = '', is = ''] = values.map((value) => JSON.stringify(value) ?? 'absent');
  const from = Math.max(was.split('').findIndex((character, at) => character !== is[at]) - 20, 0);
  const show = (text: string): string => (from > 0 ? '…' : '') + excerpt(text.slice(from), 60);
  return `was ${show(was)} and is now ${show(is)}`;
}

function difference(go: Json | undefined, ours: Json | undefined, path: Path): string | undefined {
  // Our YAML reader, unlike Go's, supplies the line break that a document's last block scalar lacks.
  if (sameJson(go, ours) || (typeof ours === 'string' && go === `${ours}\n`)) return undefined;
  if (go && ours && typeof go === 'object' && typeof ours === 'object') {
    for (const key of new Set([...Object.keys(go), ...Object.keys(ours)])) {
      const found = difference(childOf(go, key), childOf(ours, key), [
        ...path,
        Array.isArray(go) ? Number(key) : key,
      ]);
      if (found) return found;
    }
    if (Array.isArray(go) === Array.isArray(ours)) return undefined;
  }
  return `${formatPath(path.slice(1))} of object ${Number(path[0]) + 1} ${contrast(go, ours)}`;
}

/** Renders both ways with the default parameters, and describes the difference if there is one. */
export function crossCheck(pieces: Piece[], converted: string, parameters: Parameter[]): string | undefined {
  const declared = {
    params: new Set(parameters.map(({ name }) => name)),
    args: new Set<string>(),
    tasks: new Set<string>(),
  };
  const templates = new Templates({ 'templates/converted.yaml': converted }, declared);
  const scope = sampleScope(parameters);
  const printed = attempt(() => templates.renderText(writeHandlebars(asGoPrints(pieces)), scope));
  if (typeof printed !== 'string') return undefined;
  const go = attempt(() =>
    printed.split('\n---').flatMap((document) => parseYamlDocuments(document, 'a document')),
  );
  const ours = attempt(() => templates.renderManifests('converted.yaml', scope).map(({ object }) => object));
  if (ours instanceof InputError)
    return `this does not render: ${ours instanceof SourceError ? ours.problem : ours.message}`;
  const isList = Array.isArray(go) && go.some((object) => Array.isArray(childOf(object, 'items')));
  return go instanceof InputError || isList ? undefined : difference(go, ours, []);
}
