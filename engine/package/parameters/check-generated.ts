// This module checks the `generate` of one parameter, and lists the expressions and templates in it.
import type { Path } from '../../template/data.ts';
import { parseDuration } from '../../util/duration.ts';
import type { Parameter } from '../package.ts';
import { hasEntries, isCertificate, isDependent } from './entries.ts';

type Refuse = (path: Path, problem: string) => void;

/** A string in a `generate`, with its path in the parameter's declaration. */
export interface GenerateText {
  path: Path;
  text: string;
}

const DURATION_RANGES = { validFor: ['5s', '36500d'], grace: ['0s', '36500d'] } as const;

/** Returns milliseconds, or else what is wrong with the text. */
export function readDuration(field: keyof typeof DURATION_RANGES, text: string): number | string {
  const [least, most] = DURATION_RANGES[field];
  const [value = -1, low = 0, high = 0] = [text, least, most].map(parseDuration);
  return value >= low && value <= high
    ? value
    : `${field} must be a duration from ${least} to ${most}, not ${JSON.stringify(text)}`;
}

export function generateTemplates({ generate: { ca, certificate } = {} }: Parameter): GenerateText[] {
  const { names = [], commonName, validFor } = certificate ?? {};
  const texts: [Path, string | undefined][] = [
    [['ca', 'validFor'], ca?.validFor],
    [['ca', 'grace'], ca?.grace],
    [['certificate', 'validFor'], validFor],
    [['certificate', 'commonName'], commonName],
    ...names.map((name, index): [Path, string] => [['certificate', 'names', index], name]),
  ];
  return texts.flatMap(([path, text]) => (text === undefined ? [] : { path: ['generate', ...path], text }));
}

/** Also marks the parameter as secret, and gives one with `forEach` its type. */
export function checkGenerated(declaration: Parameter, refuse: Refuse): void {
  const { type = 'string', generate } = declaration;
  if (isDependent(declaration)) checkDependent(declaration, refuse);
  else if (type !== 'string') {
    const hint = type === 'map' ? ': forEach generates an entry for each key' : '';
    refuse(['generate'], `only a string can be generated, not ${type}${hint}`);
  } else if (generate?.when !== undefined) {
    refuse(['generate', 'when'], 'when goes only with ca, certificate or forEach');
  }
  if (declaration.default !== undefined) refuse(['default'], 'a generated parameter cannot have a default');
  if (declaration.secret === false) refuse(['secret'], 'a generated parameter is always secret');
  if (generate?.format === 'uuid-base64url' && (generate.length ?? 22) !== 22) {
    refuse(['generate', 'length'], 'uuid-base64url always has 22 characters: remove length');
  }
  declaration.secret = true;
}

function checkDependent(declaration: Parameter, refuse: Refuse): void {
  const { type, immutable, additionalProperties: entry } = declaration;
  if (immutable) refuse(['immutable'], 'a CA, a certificate or a map with forEach cannot be immutable');
  if (isCertificate(declaration)) checkCertificate(declaration, refuse);
  if (!hasEntries(declaration)) {
    if (type !== undefined) refuse(['type'], 'a CA or a certificate has a type of its own: remove type');
    return;
  }
  if ((type ?? 'map') !== 'map') refuse(['type'], `forEach generates a map, not ${type}`);
  declaration.type = 'map';
  declaration.additionalProperties = { ...(typeof entry === 'object' ? entry : {}), type: 'string' };
}

function checkCertificate(declaration: Parameter, refuse: Refuse): void {
  const { generate = {} } = declaration;
  const { ca, certificate } = generate;
  const kind = ca ? 'ca' : 'certificate';
  for (const field of ['length', 'format', ...(ca ? (['certificate', 'forEach'] as const) : [])] as const)
    if (generate[field] !== undefined) refuse(['generate', field], `${field} does not go with ${kind}`);
  if (certificate && !certificate.names?.length && certificate.commonName === undefined)
    refuse(['generate', 'certificate'], 'a certificate needs names, a commonName, or both');
  for (const { path, text } of generateTemplates(declaration)) {
    const field = path.at(-1);
    if (text.includes('{{') || (field !== 'validFor' && field !== 'grace')) continue;
    const problem = readDuration(field, text);
    if (typeof problem === 'string') refuse(path, problem);
  }
}
