// Decides which texts of a chart's values and Secrets must be masked in messages.
import { groupKind, type KubeObject } from '../api/kube-object.ts';
import { redactorOf } from '../util/redact.ts';
import { textOf } from './archive.ts';
import { fieldsOf, type Leaf, leavesOf } from './fields.ts';
import { allObjectsOf, type Manifests } from './output.ts';
import type { ChartSpec, Rendering } from './rendering.ts';

/** Shorter texts and smaller numbers are settings, and masking them would hide pieces of every word. */
const SHORTEST = 4;
const SECRET_NAME = /pass|pwd|secret|token|key|credential|cookie|cert|salt|seed/i;
/** A value of such a name is masked even if the chart shows it openly. */
const SURELY_SECRET =
  /(pass(word|wd|phrase)?|pwd|token|secret|(api|access|secret|private)[-_]?key|credentials?)$/i;
/** Such a value names a Secret. */
const REFERENCE = /existing|pull|tls/i;

export function isSecret(object: KubeObject): boolean {
  return groupKind(object) === 'Secret';
}

/** Whether a value or a field of this name holds a secret, as far as the name tells. */
export function soundsSecret(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Returns the texts that are not in `open`, and also those that are if their name says that they are secret. */
function unlessOpen(leaves: Leaf[], open: string): string[] {
  return leaves
    .filter(({ path, text }) => {
      const name = path.at(-1) ?? '';
      const isNamedSecret = SURELY_SECRET.test(name) && !REFERENCE.test(name);
      if (isNamedSecret) return true;
      return (text.length >= SHORTEST || soundsSecret(name)) && !open.includes(text);
    })
    .map(({ text }) => text);
}

/**
 * Returns what a message about these objects must not show: the given values and the data of Secrets. What the chart
 * also puts in other objects, such as a name or a port, is no secret, unless it is called a password or a token.
 */
export function secretTextsOf(
  spec: Pick<ChartSpec, 'values'>,
  manifests: Manifests & Pick<Rendering, 'lookedUp'>,
): string[] {
  const objects = allObjectsOf({ ...manifests, crds: [] }).map(({ object }) => object);
  const fields = objects.flatMap((object) => fieldsOf(object));
  const open = fields.filter(({ isSecretData }) => !isSecretData).map(({ text }) => text);
  const data = fields.filter(({ isSecretData }) => isSecretData);
  const leaves = [...leavesOf(spec.values), ...data, ...leavesOf(manifests.lookedUp)];
  return [...new Set(unlessOpen(leaves, open.join('\n')))];
}

/**
 * Masks Helm's error, which may quote any value or what `lookup` read. Texts of the chart's own files stay, so that
 * an error can still list the values that are allowed.
 */
export function maskError(message: string, spec: ChartSpec, secretsRead: Set<string>): string {
  const open = Object.entries(spec.chart.files).flatMap(([path, file]) => [path, textOf(file)]);
  const read = leavesOf([...secretsRead]);
  const texts = unlessOpen([...leavesOf(spec.values), ...read], open.join('\n'));
  const pieces = texts.flatMap((text) => (text.length > 10 ? [`${text.slice(0, 7)}...`] : []));
  // Go's YAML parser quotes the first seven characters of a long value.
  return redactorOf([...texts, ...pieces, ...Object.values(spec.secrets ?? {})])(message);
}
