// Puts the random values that a release already has into a new rendering, so that an upgrade changes no password.
import { createHash } from 'node:crypto';
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { fieldsOf } from '../../helm/fields.ts';
import { allObjectsOf } from '../../helm/output.ts';
import type { ChartFiles, ChartObject, ChartSpec, Rendering } from '../../helm/rendering.ts';
import { isSecret, soundsSecret } from '../../helm/secret-texts.ts';
import { sameJson } from '../../util/json.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import { sortCertificates } from './certificates.ts';
import type { EarlierObjects } from './earlier-objects.ts';
import { hashesOfGivenPasswords, hashesOfRandomPasswords } from './hashes.ts';
import { findEarlier, type Hole, holesOf, joinParts, partsOf } from './holes.ts';
import { keyOfField, pathKey, type RandomField, randomFieldsOf, textsByPath } from './random-fields.ts';
import { refusal } from './refusal.ts';

/** Two renderings of one spec, and where to find what was there before. */
export interface Comparison {
  request: ChartSpec;
  /** It is changed in place. */
  rendering: Rendering;
  again: Rendering;
  earlier: EarlierObjects;
  /** Taking over a release restarts no pod, so even a "roll me" annotation is kept. */
  isTakeOver: boolean;
  /** Renders a variant of the chart with the same values. */
  renderChart(this: void, chart: ChartFiles): Promise<Rendering>;
  now?: number;
}

const READS_AT_ONCE = 8;
const SHORTEST_COPY = 6;
const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d|^(1[6-9]\d{8}(\d{3})*|20\d{12})$/;

function isAnnotation({ field }: RandomField): boolean {
  return field.path.at(-2) === 'annotations';
}

function isChecksum({ field }: RandomField): boolean {
  return /checksum|hash|digest|sha\d/i.test(field.path.at(-1) ?? '') || /^[\da-f]{32,}$/.test(field.text);
}

/** A Job, a pod or a hook gets a random name so that each revision has a new one. */
function isNewEachTime({ chartObject, field }: RandomField): boolean {
  const runsOnce = 'events' in chartObject || ['Job.batch', 'Pod'].includes(groupKind(chartObject.object));
  return runsOnce && pathKey(field.path) === pathKey(['metadata', 'name']);
}

/** Whether the field must not change unasked, because it is or may be a password. */
function isPrecious(random: RandomField): boolean {
  const labels = random.parts.filter((part) => typeof part === 'string').map((part) => part.slice(-30));
  return random.field.isSecretData || [keyOfField(random), ...labels].some((text) => soundsSecret(text));
}

function spellingsOf(text: string): string[] {
  const digests = ['sha1', 'sha256', 'sha512'].map((name) => createHash(name).update(text).digest('hex'));
  return [
    text,
    Buffer.from(text).toString('base64'),
    encodeURIComponent(String(Buffer.from(text))),
    ...digests,
  ];
}

/** The earlier text for each new random one, by which its copies in other fields are replaced. */
class Replacements {
  private readonly known = new Map<string, string>();

  /** What is learnt first stays. */
  learn({ text, old }: Hole): void {
    if (old === undefined || text === '' || this.known.has(text)) return;
    const olds = spellingsOf(old);
    for (const [index, spelling] of spellingsOf(text).entries())
      if (!this.known.has(spelling)) this.known.set(spelling, olds[index] ?? old);
  }

  /** Returns undefined if the text holds no known random value. */
  in(text: string): string | undefined {
    let result = this.known.get(text);
    if (result !== undefined) return result;
    for (const [fresh, old] of this.known) {
      if (fresh.length >= SHORTEST_COPY && (result ?? text).includes(fresh))
        result = (result ?? text).replaceAll(fresh, () => old);
    }
    return result;
  }
}

function dataOf(object: KubeObject | undefined): Record<string, string> {
  const fields = object
    ? fieldsOf(object).filter(({ path }) => /^(data|binaryData)$/.test(path[0] ?? ''))
    : [];
  return Object.fromEntries(fields.map(({ path, text }) => [path[1] ?? '', text]));
}

class Keeper {
  private readonly all: ChartObject[];
  private readonly fields: RandomField[];
  private readonly olds = new Map<ChartObject, KubeObject | undefined>();
  private readonly replacements = new Replacements();
  /** The holes that take their new text although they have an earlier one. */
  private readonly renewed = new Set<Hole>();

  constructor(private readonly comparison: Comparison) {
    this.all = allObjectsOf(comparison.rendering);
    this.fields = randomFieldsOf(comparison.rendering, comparison.again);
  }

  async keep(): Promise<void> {
    const { request, rendering, again, renderChart, isTakeOver, now = Date.now() } = this.comparison;
    if (this.fields.length === 0) return;
    await this.findEarlierTexts();
    const annotations = this.fields.filter((each) => isAnnotation(each));
    const values = this.fields.filter((each) => !isAnnotation(each));

    const holes = values.flatMap(({ parts }) => holesOf(parts));
    const { renewed, stranded } = sortCertificates(holes, isTakeOver ? 0 : now);
    const hashes = await hashesOfGivenPasswords(values, request, rendering, renderChart);
    for (const hole of [...renewed, ...hashes, ...this.passingHoles(values)]) this.renewed.add(hole);
    // A Secret's own key is what the password is. Other fields hold copies of it.
    const rank = ({ field, parts }: RandomField): number =>
      Number(!field.isSecretData) * 2 + Number(parts.length > 1);
    for (const { parts } of values.toSorted((a, b) => rank(a) - rank(b)))
      for (const hole of holesOf(parts)) if (!this.renewed.has(hole)) this.replacements.learn(hole);

    this.followPasswords(values);

    for (const random of values) {
      if (holesOf(random.parts).some((hole) => stranded.has(hole)))
        throw refusal(
          request,
          random,
          'it is new, and works only with a new key or authority in place of one in use',
        );
      this.restore(random);
    }
    for (const random of values) this.refuseMovedKey(random);
    for (const random of annotations) await this.restoreAnnotation(random);
    const notes = partsOf(rendering.notes, again.notes);
    rendering.notes = joinParts(notes, ({ text }) => this.replacements.in(text) ?? text);
  }

  private async oldOf(chartObject: ChartObject): Promise<KubeObject | undefined> {
    if (!this.olds.has(chartObject))
      this.olds.set(chartObject, await this.comparison.earlier.of(chartObject, this.all));
    return this.olds.get(chartObject);
  }

  private async findEarlierTexts(): Promise<void> {
    await mapBounded(
      [...new Set(this.fields.map((each) => each.chartObject))],
      READS_AT_ONCE,
      async (object) => {
        const old = await this.oldOf(object);
        const texts = textsByPath(old ? fieldsOf(old) : []);
        for (const random of this.fields.filter((each) => each.chartObject === object)) {
          random.old = texts.get(pathKey(random.field.path)) || undefined;
          if (random.old) findEarlier(random.parts, random.old);
        }
      },
    );
  }

  /** Returns the holes that are meant to change: the names of Jobs, wherever they stand, and the time. */
  private passingHoles(values: RandomField[]): Hole[] {
    if (this.comparison.isTakeOver) return [];
    const names = new Set(
      values
        .filter((each) => isNewEachTime(each))
        .flatMap(({ parts }) => holesOf(parts).map(({ text }) => text)),
    );
    return values.flatMap((random) => {
      const isTime = !isPrecious(random) && random.field.text.length < 100 && TIME.test(random.field.text);
      return holesOf(random.parts).filter(({ text }) => isTime || names.has(text));
    });
  }

  /** Whether the field takes a new random text, because no earlier one is known. */
  private isMadeUp({ parts }: RandomField): boolean {
    return holesOf(parts).some((hole) => !hole.old && !this.replacements.in(hole.text));
  }

  /** A hash is right only if it is as old as its password. */
  private followPasswords(values: RandomField[]): void {
    const { request } = this.comparison;
    if (!values.some((each) => this.isMadeUp(each))) return;
    for (const [hash, passwords] of hashesOfRandomPasswords(values, request.chart)) {
      if (passwords.some((each) => this.isMadeUp(each)))
        for (const hole of holesOf(hash.parts)) this.renewed.add(hole);
      else if (passwords.length > 0 && this.isMadeUp(hash))
        throw refusal(request, hash, 'it is a new hash of a random password, but not of the one in use');
    }
  }

  private restore(random: RandomField): void {
    const { field, parts, old } = random;
    const fill = (hole: Hole): string => {
      if (this.renewed.has(hole)) return hole.text;
      const copy = this.replacements.in(hole.text);
      const kept = field.isSecretData ? (hole.old ?? copy) : (copy ?? hole.old);
      if (kept !== undefined || old === undefined || !isPrecious(random)) return kept ?? hole.text;
      throw refusal(
        this.comparison.request,
        random,
        'the text around it has changed too much to find the one in use',
      );
    };
    field.set(joinParts(parts, fill));
  }

  /** If a Secret loses a password and gains a random one under another key, it may well be the same password. */
  private refuseMovedKey(random: RandomField): void {
    const { chartObject, field, old } = random;
    if (!field.isSecretData || old !== undefined || !this.isMadeUp(random)) return;
    const rendered = dataOf(this.comparison.earlier.rendered(chartObject, this.all));
    const secrets = this.all.filter(({ object }) => isSecret(object));
    const texts = secrets.flatMap(({ object }) => Object.values(dataOf(object)));
    const keys = dataOf(chartObject.object);
    const [lost] =
      Object.entries(dataOf(this.olds.get(chartObject))).find(
        ([key, text]) =>
          key in rendered &&
          !(key in keys) &&
          soundsSecret(key) &&
          !texts.some((each) => each.includes(text)),
      ) ?? [];
    if (lost) throw refusal(this.comparison.request, random, `it may take the place of ${lost}, which goes`);
  }

  /** A checksum of something random is random too. It stays as long as what it may cover stays. */
  private async hasConfigChanged({ object: user }: ChartObject): Promise<boolean> {
    const names = new Set(fieldsOf(user).map(({ text }) => text));
    const configs = this.all.filter(
      (each) =>
        ['Secret', 'ConfigMap'].includes(groupKind(each.object)) && names.has(each.object.metadata.name),
    );
    const covered =
      configs.length > 0
        ? configs
        : this.fields.filter(({ field }) => field.path[0] === 'data').map((each) => each.chartObject);
    for (const each of covered)
      if (!sameJson(dataOf(each.object), dataOf(await this.oldOf(each)))) return true;
    return false;
  }

  /** Any other random annotation is there to restart the pods at each upgrade, and does. */
  private async restoreAnnotation(random: RandomField): Promise<void> {
    const { field, parts, old, chartObject } = random;
    const isCopy = holesOf(parts).every(({ text }) => this.replacements.in(text) !== undefined);
    if (isCopy) field.set(joinParts(parts, ({ text }) => this.replacements.in(text) ?? text));
    else if (isChecksum(random)) {
      if (old !== undefined && !(await this.hasConfigChanged(chartObject))) field.set(old);
    } else if (this.comparison.isTakeOver || isPrecious(random)) this.restore(random);
  }
}

/** Throws if a value that may be a password cannot be kept. */
export async function keepRandomValues(comparison: Comparison): Promise<Rendering> {
  await new Keeper(comparison).keep();
  return comparison.rendering;
}
