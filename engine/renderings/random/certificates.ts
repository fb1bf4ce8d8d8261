// Decides which generated certificates and keys are kept. Those that belong together are kept or replaced together.
import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { type Hole, isPem } from './holes.ts';

/** The share of a certificate's lifetime after which an upgrade replaces it, as every upgrade with Helm would. */
const RENEW_AFTER = 2 / 3;

/** One new certificate or key, with all the places where it stands. */
interface Item {
  holes: Hole[];
  certificate?: X509Certificate;
  key?: KeyObject;
}

/** A block may be indented in a file, or be written in a JSON string. */
function plainPem(text: string): string {
  return text.replaceAll('\\n', '\n').replaceAll(/\s*\n\s*/g, '\n');
}

function read<T>(text: string | undefined, parse: (pem: string) => T): T | undefined {
  try {
    return text === undefined ? undefined : parse(plainPem(text));
  } catch {
    return undefined;
  }
}

function certificateIn(text: string | undefined): X509Certificate | undefined {
  return read(text, (pem) => new X509Certificate(pem));
}

function dependsOn({ certificate }: Item, other: Item): boolean {
  if (!certificate) return false;
  if (other.key) return certificate.checkPrivateKey(other.key);
  return other.certificate !== undefined && certificate.verify(other.certificate.publicKey);
}

function groupsOf(items: Item[]): Item[][] {
  let groups: Item[][] = [];
  for (const item of items) {
    const joined = groups.filter((group) =>
      group.some((each) => dependsOn(item, each) || dependsOn(each, item)),
    );
    groups = [...groups.filter((group) => !joined.includes(group)), [item, ...joined.flat()]];
  }
  return groups;
}

/** Other names are what the upgrade asks for. */
function needsRenewal({ certificate, holes }: Item, now: number): boolean {
  const old = certificateIn(holes.find((hole) => hole.old)?.old);
  if (!certificate || !old) return false;
  const namesOf = ({ subject, subjectAltName = '' }: X509Certificate): string =>
    [subject, ...subjectAltName.split(', ').sort()].join();
  const [from, to] = [Date.parse(old.validFrom), Date.parse(old.validTo)];
  return namesOf(old) !== namesOf(certificate) || now > from + (to - from) * RENEW_AFTER;
}

function shareOld({ holes }: Item): void {
  const old = holes.find((hole) => hole.old)?.old;
  if (!old) return;
  for (const hole of holes)
    hole.old ??= plainPem(old).replaceAll('\n', /\\n|\s*\n\s*/.exec(hole.text)?.[0] ?? '\n');
}

/**
 * `renewed` take their new text. `stranded` are new, but work only with a new key or authority whose earlier one is
 * kept. A place that is new gets the `old` of another place with the same block.
 */
export function sortCertificates(holes: Hole[], now: number): { renewed: Set<Hole>; stranded: Set<Hole> } {
  const byText = new Map<string, Hole[]>();
  for (const hole of holes.filter((each) => isPem(each)))
    byText.set(plainPem(hole.text), [...(byText.get(plainPem(hole.text)) ?? []), hole]);
  const items = [...byText].map(([text, places]) => ({
    holes: places,
    certificate: certificateIn(text),
    key: read(text, createPrivateKey),
  }));
  const [renewed, stranded] = [new Set<Hole>(), new Set<Hole>()];
  for (const group of groupsOf(items)) {
    const all = group.flatMap((item) => item.holes);
    if (group.some((item) => needsRenewal(item, now))) for (const hole of all) renewed.add(hole);
    else if (all.some((hole) => hole.old)) {
      for (const item of group) shareOld(item);
      for (const hole of all.filter(({ old }) => !old)) stranded.add(hole);
    }
  }
  return { renewed, stranded };
}
