// Finds the random fields that are hashes of a password, and so must follow that password.
import { textOf } from '../../helm/archive.ts';
import { fieldsOf, leavesOf } from '../../helm/fields.ts';
import { allObjectsOf, type Manifests } from '../../helm/output.ts';
import type { ChartFiles, ChartSpec } from '../../helm/rendering.ts';
import { BCRYPT, type Hole, holesOf } from './holes.ts';
import { keyOfField, type RandomField, randomFieldsOf } from './random-fields.ts';
import { linesBehind, valuesBehind } from './value-names.ts';

const HASHES = /\b(htpasswd|bcrypt|sha\d+sum|adler32sum|encryptAES|derivePassword)\b/;
const SETS_RANDOM = /\$\w+ :?= .*\b(rand[A-Z]\w+|uuidv4)\b/;
const HASH_CALL = /(?<=(?:\{\{-?|[(|=])\s{0,20})(?:htpasswd|bcrypt)(?=[\s)}])/g;

/** Returns the chart with its hash functions replaced by one that prints its arguments. */
function withoutHashing(chart: ChartFiles): ChartFiles {
  const files = Object.entries(chart.files).map(([path, file]) =>
    /(^|\/)templates\//.test(path) ? [path, textOf(file).replaceAll(HASH_CALL, 'cat')] : [path, file],
  );
  return { ...chart, files: Object.fromEntries(files) as ChartFiles['files'] };
}

function bcryptHolesOf({ parts }: RandomField): Hole[] {
  return holesOf(parts).filter(({ text }) => BCRYPT.test(text));
}

/** With no hashing, a hash of a given password is no longer random, while that of a random one still is. */
async function bcryptsOfGiven(
  fields: RandomField[],
  chart: ChartFiles,
  render: (chart: ChartFiles) => Promise<Manifests>,
): Promise<Hole[]> {
  const hashed = fields.filter((each) => each.old !== undefined && bcryptHolesOf(each).length > 0);
  if (hashed.length === 0) return [];
  const plain = withoutHashing(chart);
  const unhashed = randomFieldsOf(...(await Promise.all([render(plain), render(plain)])));
  const stillRandom = new Map(unhashed.map(({ id, parts }) => [id, holesOf(parts).length]));
  return hashed
    .filter(
      (each) => (stillRandom.get(each.id) ?? 0) <= holesOf(each.parts).length - bcryptHolesOf(each).length,
    )
    .flatMap((each) => bcryptHolesOf(each));
}

/** A given password that a field is made from, but that stands nowhere, has been hashed or encrypted in it. */
function otherHashesOfGiven(fields: RandomField[], spec: ChartSpec, rendering: Manifests): Hole[] {
  const passwords = leavesOf(spec.values).filter(({ path }) =>
    /(password|passwd|pass|pwd)$/i.test(path.join()),
  );
  if (passwords.length === 0) return [];
  const texts = allObjectsOf({ ...rendering, crds: [] }).flatMap(({ object }) => fieldsOf(object));
  const unseen = passwords.filter(({ text }) => !texts.some((field) => field.text.includes(text)));
  const names = new Set(unseen.map(({ path }) => path.join('.')));
  return fields
    .filter(({ chartObject, field, parts }) => {
      if (names.size === 0 || holesOf(parts).length > 1) return false;
      const { ofField } = valuesBehind(spec.chart, chartObject.source, field.path.at(-1) ?? '');
      return ofField.some((name) => names.has(name));
    })
    .flatMap(({ parts }) => holesOf(parts));
}

export async function hashesOfGivenPasswords(
  fields: RandomField[],
  spec: ChartSpec,
  rendering: Manifests,
  render: (chart: ChartFiles) => Promise<Manifests>,
): Promise<Hole[]> {
  const others = fields.filter((each) => bcryptHolesOf(each).length === 0);
  return [
    ...(await bcryptsOfGiven(fields, spec.chart, render)),
    ...otherHashesOfGiven(others, spec, rendering),
  ];
}

/** Maps each hash of a random password to the fields that hold that password, as the template's variables tell. */
export function hashesOfRandomPasswords(
  fields: RandomField[],
  chart: ChartFiles,
): Map<RandomField, RandomField[]> {
  const traced = fields.map((random) => {
    const lines = linesBehind(chart, random.chartObject.source, keyOfField(random));
    const isHash = lines.some((line) => HASHES.test(line) && !SETS_RANDOM.test(line));
    return { random, isHash, origins: lines.filter((line) => SETS_RANDOM.test(line)) };
  });
  const hashes = traced.filter(({ isHash }) => isHash);
  return new Map(
    hashes.map(({ random, origins }) => [
      random,
      traced
        .filter((each) => !each.isHash && each.random.chartObject.source === random.chartObject.source)
        .filter((each) => each.origins.some((line) => origins.includes(line)))
        .map((each) => each.random),
    ]),
  );
}
