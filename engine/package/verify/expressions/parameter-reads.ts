// This module checks that each read of a parameter fits the parameter's declaration.
import { own, type Path } from '../../../template/data.ts';
import { ANY_ENTRY, type Reference } from '../../../template/references.ts';
import { resolveScalar } from '../../../template/yaml/scalar.ts';
import { didYouMeanOneOf } from '../../../util/suggest.ts';
import type { Parameter, ValueSchema } from '../../package.ts';
import { hasEntries, isCertificate } from '../../parameters/entries.ts';
import { schemaOf } from '../../parameters/parameter-value.ts';
import { declarationLists } from '../../parse.ts';
import type { Verification } from '../context.ts';
import type { Use } from './uses.ts';

/** `previous` is left out: it may come from a version with other declarations. */
export function checkParameterRead(
  verification: Verification,
  reference: Reference,
  uses: readonly Use[],
): void {
  const { findings, definition } = verification;
  const {
    root,
    path: [name = '', ...keys],
    place,
    tested,
  } = reference;
  if (keys.length === 0 && !tested) return;
  const isRead = ([, plan]: Path): boolean =>
    plan === undefined ? root === 'params' : root === 'args' && uses.some((use) => use.plan === plan);
  const declared = declarationLists(definition)
    .filter(({ path }) => isRead(path))
    .flatMap(({ declarations, file, path }) => {
      const index = declarations.findIndex((each) => each.name === name);
      const declaration = declarations[index];
      return declaration ? [{ declaration, file, at: [...path, index, 'default'] }] : [];
    });
  const [first, ...others] = declared.map(({ declaration }) =>
    unknownKey(schemaAsRead(declaration), name, keys),
  );
  if (first && others.every(Boolean)) findings.error('name', place, first);
  for (const { declaration, file, at } of keys.length === 0 ? declared : []) {
    const written = declaration.type === undefined ? file.written(at) : undefined;
    const meant = written?.isPlain ? resolveScalar(written.text) : undefined;
    if (typeof meant !== 'boolean' && meant !== 0) continue;
    findings.error(
      'spelling',
      file.place(at),
      `parameter ${name} has no type, so it is text, and ${place.source.name} would take "${meant === 0 ? 0 : 'false'}" as true: declare type: ${meant === 0 ? 'integer' : 'boolean'}`,
    );
  }
}

/** A certificate is given as one text, but read by its parts. */
function schemaAsRead(declaration: Parameter): ValueSchema {
  if (!isCertificate(declaration)) return schemaOf(declaration);
  const properties = { cert: {}, ca: {}, ...(declaration.generate?.certificate && { key: {} }) };
  const parts = { properties, additionalProperties: false };
  return hasEntries(declaration) ? { additionalProperties: parts } : parts;
}

/** Returns an error message for the first key that a map with `additionalProperties: false` cannot have. */
function unknownKey(schema: ValueSchema, subject: string, [key, ...rest]: string[]): string | undefined {
  if (key === undefined) return undefined;
  const { items, properties = {}, additionalProperties: others } = schema;
  const isIndex = key === ANY_ENTRY || /^\d+$/.test(key);
  if (items && isIndex) return unknownKey(items, `an item of ${subject}`, rest);
  const named = own(properties, key);
  if (named) return unknownKey(named, `${subject}.${key}`, rest);
  if (key === ANY_ENTRY && Object.keys(properties).length > 0) return undefined;
  if (typeof others === 'object') return unknownKey(others, `an entry of ${subject}`, rest);
  if (others !== false || key === ANY_ENTRY) return undefined;
  return `${subject} has no key ${key}${didYouMeanOneOf(key, Object.keys(properties))}`;
}
