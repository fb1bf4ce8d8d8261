// Renders a parameter's `generate` into the CA or certificate that it asks for, and says whether a certificate fits that.
import { isIP, isIPv6 } from 'node:net';
import type { Package, Parameter } from '../../package/package.ts';
import { readDuration } from '../../package/parameters/check-generated.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import { type Json, sameJson } from '../../util/json.ts';
import { firstIn, validityOf } from './pem.ts';

/** What a CA should be like. Durations are in milliseconds. */
export interface CaRequest {
  title: string;
  validFor: number;
  grace: number;
  keyAlgorithm: 'ecdsa' | 'rsa';
}

/** What a certificate should be like. `usages` are the object identifiers of its extended key usages. */
export interface LeafRequest extends Pick<CaRequest, 'validFor' | 'keyAlgorithm'> {
  names: string[];
  commonName: string;
  usages: string[];
}

const USAGES = { server: '1.3.6.1.5.5.7.3.1', client: '1.3.6.1.5.5.7.3.2' };
const LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const LONGEST_COMMON_NAME = 64;
const MOST_NAMES = 500;

function durationOf(field: 'validFor' | 'grace', text: string): number {
  const value = readDuration(field, text);
  if (typeof value === 'string') throw new InputError(value);
  // A certificate's times have whole seconds.
  return Math.ceil(value / 1000) * 1000;
}

/** An IPv6 address has many spellings. The library misreads the one that ends in an IPv4 address. */
function canonical(name: string): string {
  return isIPv6(name) ? new URL(`http://[${name}]`).hostname.slice(1, -1) : name.toLowerCase();
}

function isValidName(name: string): boolean {
  if (isIP(name)) return !name.includes('%');
  const labels = name.toLowerCase().replace(/^\*\./, '').split('.');
  // A last label of digits is a mistyped address.
  return name.length <= 253 && labels.every((label) => LABEL.test(label)) && !/(^|\.)\d+$/.test(name);
}

function namesIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(namesIn);
  const words =
    typeof value === 'string' ? value.match(/\S+/g) : value === null ? [] : [JSON.stringify(value)];
  const wrong = words?.find((word) => !isValidName(word));
  if (wrong) throw new InputError(`${JSON.stringify(wrong)} is neither a DNS name nor an IP address`);
  return (words ?? []).map(canonical);
}

export function caRequestOf({ name, generate }: Parameter, { templates }: Package, scope: Scope): CaRequest {
  const { validFor = '3650d', grace = '7d', keyAlgorithm = 'ecdsa' } = generate?.ca ?? {};
  return {
    title: `${scope.instance.name} ${name}`,
    validFor: durationOf('validFor', templates.renderText(validFor, scope)),
    grace: durationOf('grace', templates.renderText(grace, scope)),
    keyAlgorithm,
  };
}

function checkedCommonName(text: string): string {
  if (text !== '' && text.length <= LONGEST_COMMON_NAME && !/[\p{Cc}\p{Cs}]/u.test(text)) return text;
  throw new InputError(`commonName must have 1 to ${LONGEST_COMMON_NAME} printable characters`);
}

export function leafRequestOf(
  { name, generate }: Parameter,
  { templates }: Package,
  scope: Scope,
): LeafRequest {
  const {
    names: written = [],
    commonName,
    usages,
    validFor = '365d',
    keyAlgorithm = 'ecdsa',
  } = generate?.certificate ?? {};
  const names = [...new Set(namesIn(templates.renderValue(written, scope)))];
  if (names.length > MOST_NAMES)
    throw new InputError(`it has ${names.length} names, and the limit is ${MOST_NAMES}`);
  const sides = usages ?? (written.length > 0 ? ['server', 'client'] : ['client']);
  if (sides.includes('server') && names.length === 0)
    throw new InputError("a server's certificate needs at least one name");
  return {
    names,
    // The default is no name that a server could take for that of a user.
    commonName:
      commonName === undefined
        ? `${name} of ${scope.instance.name}`.slice(0, LONGEST_COMMON_NAME)
        : checkedCommonName(templates.renderText(commonName, scope)),
    usages: (['server', 'client'] as const)
      .filter((side) => sides.includes(side))
      .map((side) => USAGES[side]),
    validFor: durationOf('validFor', templates.renderText(validFor, scope)),
    keyAlgorithm,
  };
}

/** A name that is no longer asked for may stay, because a pod that is being removed still needs it. */
export function fits(chain: string, request: LeafRequest): boolean {
  const certificate = firstIn(chain);
  const alternatives = certificate.subjectAltName?.split(', ') ?? [];
  const names = new Set(alternatives.map((each) => canonical(each.slice(each.indexOf(':') + 1))));
  return (
    request.names.every((name) => names.has(name)) &&
    certificate.toLegacyObject().subject.CN === request.commonName &&
    sameJson(certificate.keyUsage, request.usages) &&
    validityOf(chain).lifetime === request.validFor &&
    certificate.publicKey.asymmetricKeyType === (request.keyAlgorithm === 'rsa' ? 'rsa' : 'ec')
  );
}
