import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  type CertificateStatus,
  dueAt,
  isCloseToExpiry,
  renewalAt,
} from '../../../../engine/api/explain/certificates.ts';
import { renewalOf } from '../../../../engine/controller/idle/renewal.ts';
import { issueCa, issueLeaf } from '../../../../engine/parameters/certificates/issue.ts';
import { certificatesIn, type Credential } from '../../../../engine/parameters/certificates/pem.ts';
import { resolveCa, resolveLeaf } from '../../../../engine/parameters/certificates/resolve.ts';
import { type Authority, nextCaStep } from '../../../../engine/parameters/certificates/stages.ts';
import { sameJson } from '../../../../engine/util/json.ts';
import { DAY, handshake } from './tls.ts';

test.each([
  [undefined, '', 'keep'],
  [undefined, 'isStageOver isTakenBack', 'keep'],
  [undefined, 'wantsAnother', 'trust'],
  [undefined, 'isUnused', 'keep'],
  [undefined, 'isUnused wantsAnother', 'replace'],
  ['Trusting', '', 'keep'],
  ['Trusting', 'isStageOver', 'switch'],
  ['Trusting', 'isStageOver wantsAnother', 'trust'],
  ['Trusting', 'isStageOver isTakenBack', 'takeBack'],
  ['Trusting', 'isUnused', 'replace'],
  ['Switched', '', 'keep'],
  ['Switched', 'isStageOver', 'retire'],
  ['Switched', 'isStageOver wantsAnother', 'trust'],
] as const)('in stage %s, with "%s", the step is %s', (stage, facts, step) => {
  const none = { isUnused: false, wantsAnother: false, isTakenBack: false, isStageOver: false };
  const given = Object.fromEntries(facts.split(' ').map((name) => [name, true]));
  expect(nextCaStep({ ...none, ...given, stage })).toBe(step);
});

const day = (count: number) => new Date(count * DAY).toISOString();
const plain = { parameter: 'TLS', notAfter: day(90), renewAt: day(60) };
const trusting = { stage: 'Trusting', graceSeconds: 7 * 86_400 } as const;

test.each([
  ['a generated one', {}, 60],
  ['a given one', { given: true }, Infinity],
  ['a stage that is not rolled out', trusting, Infinity],
  ['a stage that is', { ...trusting, rolledOutAt: day(61) }, 68],
  ['a stage shortly before the CA expires', { ...trusting, rolledOutAt: day(86) }, 88],
  ['the last stage', { ...trusting, stage: 'Switched' as const, rolledOutAt: day(10) }, 17],
])('%s is due on its day', (_, more, due) => {
  expect(dueAt({ ...plain, ...more }) / DAY).toBe(due);
});

test.each([
  [plain, 74, false],
  [plain, 75, true],
  [plain, 100, true],
  [{ ...plain, notAfter: day(3000) }, 2969, false],
  [{ ...plain, notAfter: day(3000) }, 2970, true],
])('whether %o is close to its expiry on day %i', (certificate, today, isClose) => {
  expect(isCloseToExpiry(certificate, today * DAY)).toBe(isClose);
});

const instanceWith = (status = {}, spec = {}) => ({
  apiVersion: 'kplan.dev/v1' as const,
  kind: 'Instance' as const,
  metadata: { name: 'app', namespace: 'default' },
  spec: { operatorVersion: 'app-1', ...spec },
  status: { certificates: [{ ...plain, renewAt: day(70) }, plain], ...status },
});

test('no renewal starts by itself while a plan is owed, the spec is refused or the Instance is suspended', () => {
  expect(renewalAt(instanceWith())).toBe(60 * DAY);
  const held = [
    instanceWith({ owed: ['deploy'] }),
    instanceWith({ specError: 'no' }),
    instanceWith({}, { suspend: true }),
  ];
  expect(held.map(renewalAt)).toEqual([Infinity, Infinity, Infinity]);
});

test('the controller sleeps until a renewal is due, and then reads the spec once an hour at most', () => {
  const at = (time: number) => renewalOf(instanceWith(), time);
  const { version, next = 0 } = at(0);
  expect([version, Math.floor(next / DAY)]).toEqual([undefined, 60]);
  expect(at(next).version).toBeDefined();
  expect(at(next + 3_599_000)).toEqual(at(next));
  expect(at(next + 3_600_000).version).not.toBe(at(next).version);
  expect(renewalOf(instanceWith({ certificates: undefined }), 0)).toEqual({});
});

// TLS reads the real clock. So time here begins in the past, and all that is issued is still valid today.
const TODAY = Date.now();
const START = TODAY - 280 * DAY;
const caRequest = { title: 'test', validFor: 300 * DAY, grace: 2 * DAY, keyAlgorithm: 'ecdsa' } as const;
const request = {
  names: ['db.test'],
  commonName: 'peer',
  usages: ['1.3.6.1.5.5.7.3.1', '1.3.6.1.5.5.7.3.2'],
  validFor: 290 * DAY,
  keyAlgorithm: 'ecdsa' as const,
};

/** An Instance with a CA and one certificate, which its pods show to each other. */
function simulation() {
  const state = { now: START, given: {} as Record<string, string | undefined>, holders: [] as Credential[] };
  let target = {} as { CA: Authority; TLS: Credential };
  let previous = target;
  let statuses: Record<string, CertificateStatus> = {};
  const complete = () => {
    previous = target;
    state.holders = [target.TLS];
    const rolledOutAt = new Date(state.now).toISOString();
    for (const [name, each] of Object.entries(statuses))
      if (each.stage) statuses[name] = { rolledOutAt, ...each };
  };
  const observe = async (asked?: string) => {
    const known = (name: string) => ({
      name,
      current: target[name],
      previous: previous[name],
      status: statuses[name],
      given: state.given[name],
      isAskedFor: asked === name,
      isRolledOut: previous === target,
      now: state.now,
    });
    const CA = await resolveCa(caRequest, known('CA'));
    const TLS = await resolveLeaf(() => ({ request, issuer: CA.value }), known('TLS'));
    statuses = { CA: CA.status, TLS: TLS.status };
    const next = { CA: CA.value, TLS: TLS.value };
    if (sameJson(next, target)) return false;
    target = next;
    state.holders.push(next.TLS);
    return true;
  };
  return {
    state,
    observe,
    complete,
    target: () => target,
    stages: () => [statuses.CA.stage, statuses.TLS.stage],
  };
}

test('a CA that is due is trusted, used and removed, each only after the last rollout and its grace', async () => {
  const { state, observe, complete, target, stages } = simulation();
  await observe();
  complete();
  const first = target().TLS;
  const after = async (days: number) => {
    state.now += days * DAY;
    return [await observe(), stages()[0], certificatesIn(target().TLS.ca).length];
  };
  expect(await after(190)).toEqual([false, undefined, 1]);
  expect(await after(11)).toEqual([true, 'Trusting', 2]);
  expect(await after(30)).toEqual([false, 'Trusting', 2]);
  complete();
  expect(await after(1)).toEqual([false, 'Trusting', 2]);
  expect(await handshake(target().TLS, first)).toBe('ok');
  expect(await after(1)).toEqual([true, 'Switched', 2]);
  expect(await handshake(target().TLS, first)).toBe('SELF_SIGNED_CERT_IN_CHAIN');
  expect(await after(30)).toEqual([false, 'Switched', 2]);
  complete();
  expect(await after(2)).toEqual([true, undefined, 1]);
});

test('an expired CA is replaced at once, even while a plan is owed', async () => {
  const { state, observe, complete, target, stages } = simulation();
  state.now = TODAY - 400 * DAY;
  await observe();
  complete();
  await observe('TLS');
  state.now = TODAY;
  await observe();
  expect([stages(), await handshake(target().TLS, target().TLS)]).toEqual([[undefined, undefined], 'ok']);
});

test('whatever is asked for and whenever, all holders accept each other, and one CA is left in the end', async () => {
  const forever = { validFor: 3000 * DAY };
  const own = await Promise.all([1, 2].map(() => issueCa({ ...caRequest, ...forever }, START)));
  const leaves = await Promise.all(own.map((ca) => issueLeaf({ ...request, ...forever }, ca, START)));
  const texts = {
    CA: own.map(({ cert, key }) => key + cert),
    TLS: leaves.map(({ cert, key }, index) => key + cert + own[index].cert),
  };
  const name = fc.constantFrom('CA', 'TLS');
  const event = fc.record({
    days: fc.constantFrom(0, 0, 1, 3, 3, 100),
    regenerate: fc.option(name, { nil: undefined, freq: 2 }),
    give: fc.option(fc.tuple(name, fc.nat(2)), { nil: undefined, freq: 2 }),
    completes: fc.boolean(),
  });
  const seen = new Set<string>();
  const property = fc.asyncProperty(fc.array(event, { minLength: 4, maxLength: 8 }), async (events) => {
    const { state, observe, complete, target, stages } = simulation();
    const step = async (asked?: string) => {
      if (!(await observe(asked))) return;
      seen.add(stages().join());
      // One handshake checks both directions.
      for (const other of state.holders.slice(0, -1)) expect(await handshake(other, target().TLS)).toBe('ok');
      expect(await observe()).toBe(false);
    };
    await step();
    complete();
    for (const { days, regenerate, give, completes } of events) {
      state.now = Math.min(state.now + days * DAY, TODAY - 30 * DAY);
      if (give) state.given[give[0]] = texts[give[0]][give[1]];
      if (regenerate) state.given[regenerate] = undefined;
      await step(regenerate);
      if (completes) complete();
    }
    for (let count = 0; count < 6; count++) {
      complete();
      state.now += 3 * DAY;
      await step();
    }
    expect([stages(), certificatesIn(target().TLS.ca).length]).toEqual([[undefined, undefined], 1]);
  });
  await fc.assert(property, { seed: 15, numRuns: 8 });
  expect([...seen]).toEqual(expect.arrayContaining(['Trusting,', 'Switched,', ',Trusting', ',Switched']));
});
