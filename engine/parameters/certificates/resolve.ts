// Works out the value of one CA or certificate from the one that it has, and issues what is missing or due.
// It stores nothing: a value is in use only once the Instance's status names it, so one that a crash loses was never used.
import { type CertificateStatus, endOfStage } from '../../api/explain/certificates.ts';
import { isJsonObject, type Json, sameJson } from '../../util/json.ts';
import { assertCanSign, assertValidNow, readGiven } from './given.ts';
import {
  asCredential,
  certificatesIn,
  type Credential,
  firstIn,
  isIssuedBy,
  isSelfSigned,
  validityOf,
} from './pem.ts';
import { type CaRequest, fits, type LeafRequest } from './requests.ts';
import {
  afterStep,
  type Authority,
  authorityOf,
  type CaFacts,
  nextCaStep,
  nextLeaf,
  type Stage,
  stageOf,
} from './stages.ts';

/** All that is known of one CA or certificate. */
export interface Known {
  /** The parameter's name, or NAME.KEY. */
  name: string;
  /** The target's value, or else the one that an earlier Instance of this name left. */
  current: Json | undefined;
  /** The value of the last complete rollout. */
  previous: Json | undefined;
  status: CertificateStatus | undefined;
  /** The user's own, in PEM. */
  given: string | undefined;
  isAskedFor: boolean;
  /** False while plans are owed. Until they are complete, only what has expired is renewed. */
  isRolledOut: boolean;
  now: number;
}

/** A value, and what the Instance's status says of it. */
export interface Resolved<Value> {
  value: Value;
  status: CertificateStatus;
}

export function asAuthority(value: Json | undefined): Authority | undefined {
  if (!isJsonObject(value) || typeof value.ca !== 'string') return undefined;
  const signer = asCredential(value.signer);
  return signer && authorityOf(signer, value.ca, asCredential(value.next));
}

function isDue({ cert }: Credential, { isRolledOut, now }: Known): boolean {
  return now >= validityOf(cert)[isRolledOut ? 'renewAt' : 'notAfter'];
}

function withStatus<Value extends Authority | Credential>(
  value: Value,
  { stage, grace }: { stage?: Stage; grace: number },
  { name, current, previous, status, given, now }: Known,
): Resolved<Value> {
  const { notAfter, renewAt } = validityOf(value.cert);
  const iso = (time: number): string => new Date(time).toISOString();
  const isComplete = sameJson(value, current) && sameJson(value, previous);
  return {
    value,
    status: {
      parameter: name,
      notAfter: iso(notAfter),
      renewAt: iso(renewAt),
      ...(given !== undefined && { given: true }),
      ...(stage && { stage, graceSeconds: grace / 1000 }),
      ...(stage && isComplete && { rolledOutAt: status?.rolledOutAt ?? iso(now) }),
    },
  };
}

/** One that is in use already may have expired since. Refusing it would block every other change. */
function checkedGiven({ given, now }: Known, inUse: (Credential | undefined)[]): Credential | undefined {
  const credential = given === undefined ? undefined : readGiven(given);
  if (credential && !inUse.some((each) => each?.cert === credential.cert)) assertValidNow(credential, now);
  return credential;
}

function factsOf(held: Authority, given: Credential | undefined, known: Known): CaFacts {
  const { status, isRolledOut, isAskedFor, previous, now } = known;
  const { signer, next } = held;
  const isTakenBack = next !== undefined && (given ? sameJson(given, signer) : status?.given === true);
  const newest = next && !isTakenBack ? next : signer;
  // A CA that waits for its turn must get it, even if it is due by then.
  const isOld = isDue(newest, { ...known, isRolledOut: isRolledOut && !next });
  const wantsAnother = given ? !sameJson(given, newest) : isAskedFor || isOld;
  return {
    stage: stageOf(held),
    isUnused: now >= validityOf(signer.cert).notAfter || (given !== undefined && wantsAnother && !previous),
    wantsAnother,
    isTakenBack,
    isStageOver: isRolledOut && status !== undefined && now >= endOfStage(status),
  };
}

export async function resolveCa(request: CaRequest, known: Known): Promise<Resolved<Authority>> {
  const { grace } = request;
  const held = asAuthority(known.current);
  const given = checkedGiven(known, [held?.signer, held?.next]);
  if (given) assertCanSign(given);
  const another = async (): Promise<Credential> =>
    given ?? (await import('./issue.ts')).issueCa(request, known.now);
  if (!held) return withStatus(authorityOf(await another()), { grace }, known);
  // A new grace applies to the stage that is under way.
  const facts = factsOf(held, given, {
    ...known,
    status: known.status && { ...known.status, graceSeconds: grace / 1000 },
  });
  const newest = facts.wantsAnother ? await another() : (!facts.isTakenBack && held.next) || held.signer;
  const value = afterStep(nextCaStep(facts), held, newest);
  return withStatus(value, { stage: stageOf(value), grace }, known);
}

async function generatedLeaf(
  request: LeafRequest,
  { signer, ca }: Authority,
  known: Known,
): Promise<Credential> {
  const held = asCredential(known.current);
  const isGood =
    held &&
    !known.isAskedFor &&
    isIssuedBy(firstIn(held.cert), firstIn(signer.cert)) &&
    fits(held.cert, request) &&
    !isDue({ ...held, cert: String(firstIn(held.cert)) }, known);
  const { cert, key } = isGood
    ? held
    : await (await import('./issue.ts')).issueLeaf(request, signer, known.now);
  const intermediates = certificatesIn(signer.cert).filter((each) => !isSelfSigned(each));
  return { cert: [firstIn(cert), ...intermediates].join(''), key, ca };
}

/** `generate` is called only if the user gives none, so a given certificate needs neither names nor a CA. */
export async function resolveLeaf(
  generate: () => { request: LeafRequest; issuer: Authority },
  known: Known,
): Promise<Resolved<Credential>> {
  const [current, previous] = [known.current, known.previous].map(asCredential);
  let wanted = checkedGiven(known, [current]);
  if (!wanted) {
    const { request, issuer } = generate();
    wanted = await generatedLeaf(request, issuer, known);
  }
  const { value, stage } = nextLeaf(wanted, { current, previous }, known.now);
  // The user has chosen the moment, so these stages wait only for their rollouts.
  return withStatus(value, { stage, grace: 0 }, known);
}
