// Parses Kubernetes quantities.

const QUANTITY = /^([-+]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d{1,3}))?$/;
const EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** Parses a quantity such as `512Mi` or `250m`. Returns undefined if the text is not one. */
export function parseQuantity(text: string): number | undefined {
  const [, digits, binary, decimal = '', exponent] = QUANTITY.exec(text) ?? [];
  if (digits === undefined) return undefined;
  // Reading `100e-3` is exact where multiplying by 0.001 is not.
  const amount = binary
    ? Number(digits) * 1024 ** ('KMGTPE'.indexOf(binary) + 1)
    : Number(`${digits}e${exponent ?? EXPONENTS[decimal] ?? 0}`);
  return Number.isFinite(amount) ? amount : undefined;
}
