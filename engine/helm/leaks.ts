// Refuses a rendering that has a secret parameter anywhere but in the data of a Secret.
import { InputError } from '../util/errors.ts';
import type { Json, JsonObject } from '../util/json.ts';
import { mapText, Redactor } from '../util/redact.ts';
import { fieldsOf, leavesOf, textInBase64 } from './fields.ts';
import { allObjectsOf, type Manifests } from './output.ts';
import { HelmError } from './process.ts';
import type { ChartObject, ChartSpec } from './rendering.ts';

/** One place where a secret stands. */
interface Sighting {
  chartObject: ChartObject;
  path: string[];
  count: number;
}

const SHORTEST_ENCODED = 4;

function base32(text: string): string {
  const bits = [...Buffer.from(text)].map((byte) => byte.toString(2).padStart(8, '0')).join('');
  const groups = bits.match(/.{5}/g) ?? [];
  return groups.map((group) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'[Number.parseInt(group, 2)]).join('');
}

/** The redactor knows base64, hex, URLs and quoting. These are the other forms that a template can give. */
function spellingsOf(secret: Json): Json[] {
  const texts = leavesOf([secret]).map(({ text }) => text);
  const long = texts.filter((text) => text.length >= SHORTEST_ENCODED);
  const forms = (text: string): string[] => [text.toUpperCase(), text.toLowerCase(), base32(text)];
  return [secret, ...long.flatMap(forms)];
}

function sightingsOf(secret: Json, manifests: Manifests): Sighting[] {
  const redactor = new Redactor(spellingsOf(secret));
  const countIn = (text: string): number => {
    const inner = (text.match(/[A-Za-z\d+/]{16,}={0,2}/g) ?? []).flatMap((run) => textInBase64(run) ?? []);
    const counts = redactor.partsOf(text).map((part) => text.split(part).length - 1);
    return [...counts, ...inner.map(countIn)].reduce((sum, count) => sum + count, 0);
  };
  return allObjectsOf({ ...manifests, crds: [] }).flatMap((chartObject) =>
    fieldsOf(chartObject.object)
      .filter(({ isSecretData }) => !isSecretData)
      .map(({ path, text }) => ({ chartObject, path, count: countIn(text) + countIn(path.at(-1) ?? '') }))
      .filter(({ count }) => count > 0),
  );
}

/** Changes each letter and digit, but not the length or the kinds of characters, which a schema may demand. */
function shifted(text: string): string {
  const next: Record<string, string> = { z: 'a', Z: 'A', f: 'a', F: 'A', '9': '1' };
  const changed = text.replaceAll(/[a-z\d]/gi, (c) => next[c] ?? String.fromCharCode(c.charCodeAt(0) + 1));
  return changed === text ? 'x'.repeat(text.length) : changed;
}

function withOtherSecret(values: JsonObject, secret: Json): JsonObject {
  const redactor = new Redactor(spellingsOf(secret));
  const change = (text: string): string =>
    redactor.partsOf(text).reduce((result, part) => result.replaceAll(part, shifted(part)), text);
  const inValue = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(inValue);
    if (typeof value === 'object' && value !== null)
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, inValue(each)]));
    return mapText(value, (text) => (typeof text === 'number' ? Number(change(String(text))) : change(text)));
  };
  return inValue(values) as JsonObject;
}

/**
 * A password such as `postgres` also stands in an image's name. So where a secret is seen, `render` is asked for the
 * chart with another secret, and only a place that then differs is a leak.
 */
export async function refuseLeaks(
  spec: ChartSpec,
  manifests: Manifests,
  render: (values: JsonObject) => Promise<Manifests>,
): Promise<void> {
  for (const [name, secret] of Object.entries(spec.secrets ?? {})) {
    const seen = sightingsOf(secret, manifests);
    if (seen.length === 0) continue;
    const other = await render(withOtherSecret(spec.values, secret)).then(
      (result) => sightingsOf(secret, result),
      (error: unknown) => {
        if (error instanceof HelmError) return [];
        throw error;
      },
    );
    const keyOf = ({ chartObject, path, count }: Sighting): string =>
      JSON.stringify([chartObject.source, chartObject.object.kind, path, count]);
    const innocent = new Set(other.map(keyOf));
    const leak = seen.find((sighting) => !innocent.has(keyOf(sighting)));
    if (!leak) continue;
    const { object, source } = leak.chartObject;
    throw new InputError(
      `${source} puts the secret parameter ${name} in ${object.kind} ${object.metadata.name}, at ` +
        `${leak.path.join('.')}, where it is not secret. Give it to a value that the chart puts in a Secret, or ` +
        'apply a Secret of your own and give the chart its name',
    );
  }
}
