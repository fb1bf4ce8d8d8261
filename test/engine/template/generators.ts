import fc from 'fast-check';

export function joined(pieces: string[], maxLength: number) {
  return fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((parts) => parts.join(''));
}

export const yamlPieces = [
  ...': - ? # , [ ] { } " \' | > |- % @ ` \\ ! !!int !!set &a *a << = --- ... ~ a y no null 0644 1e3 0x1F 22:22 .5 .inf 2024-01-01 __proto__'.split(
    ' ',
  ),

  ': ',
  '- ',
  ' #',
  ' ',
  '  ',
  '\n',
  '\n',
  '\r',
  '\t',
  '\u0085',
  '\u00A0',
  '\u2028',
  '\uFEFF',
  '\u007F',
  '😀',
];

export const awkwardText = fc.oneof(
  joined([...yamlPieces, '{{', '}}', '\0', '\uFDD00\uFDD1'], 5),
  fc.string({ unit: 'binary' }),
);

/** Short words that are, or nearly are, numbers. */
export const numberLike = joined('0 0 1 7 8 9 _ . - + e E x X o b f : 0x 0o 0b'.split(' '), 5);
