// Keeps a chart's values.schema.json from making Helm read a file or a URL.
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';

const BASE = 'file:///values.schema.json';
const REFERENCES = ['$ref', '$dynamicRef', '$recursiveRef'];
const IDS = ['$id', 'id'];
/** Helm knows these drafts, and would fetch any other. */
const BUILT_IN_DRAFT = /^https?:\/\/json-schema\.org\/(draft-0[467]\/|draft\/(2019-09|2020-12)\/)?schema#?$/;

/** A map in the schema, with its JSON pointer and the URL against which its references are resolved. */
interface Part {
  node: JsonObject;
  pointer: string;
  base: string;
}

function resolved(reference: string, base: string): { document: string; fragment: string } {
  const [address = '', fragment = ''] = reference.split('#', 2);
  if (address === '') return { document: base, fragment };
  return { document: URL.canParse(address, base) ? new URL(address, base).href : address, fragment };
}

function* partsOf(node: Json, pointer: string, outerBase: string): Generator<Part> {
  if (typeof node !== 'object' || node === null) return;
  let base = outerBase;
  if (isJsonObject(node)) {
    const id = node.$id ?? node.id;
    if (typeof id === 'string') base = resolved(id, base).document;
    yield { node, pointer, base };
  }
  for (const [key, child] of Object.entries(node)) {
    const step = encodeURI(key.replaceAll('~', '~0').replaceAll('/', '~1')).replaceAll('#', '%23');
    yield* partsOf(child, `${pointer}/${step}`, base);
  }
}

/**
 * Returns the schema with only references into itself. A reference to anything else is dropped, so that the values
 * there are not checked. Throws if the text is not JSON.
 */
export function selfContained(text: string): string {
  const schema = JSON.parse(text.replace(/^\uFEFF/, '')) as Json;
  const parts = [...partsOf(schema, '', BASE)];
  const pointers = new Map(parts.toReversed().map(({ base, pointer }) => [base, pointer]));
  for (const { node, base } of parts) {
    for (const key of REFERENCES) {
      const reference = node[key];
      if (typeof reference !== 'string') continue;
      const { document, fragment } = resolved(reference, base);
      const pointer = pointers.get(document);
      if (pointer === undefined) delete node[key];
      else node[key] = /^(\/|$)/.test(fragment) ? `#${pointer}${fragment}` : `#${fragment}`;
    }
    // With no other base, every reference that is left stays inside this document.
    for (const key of IDS) {
      const id = node[key];
      if (typeof id === 'string' && !id.startsWith('#')) delete node[key];
    }
    if (typeof node.$schema === 'string' && !BUILT_IN_DRAFT.test(node.$schema)) delete node.$schema;
  }
  return JSON.stringify(schema);
}
