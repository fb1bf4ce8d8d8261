import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type MaskedValues, RunSecrets } from '../../../engine/run/run-secrets.ts';

function secretsOf(values: string[], masked: MaskedValues = {}, recorded = '') {
  const kept = { masked };
  const store = async (all: MaskedValues) => void (kept.masked = structuredClone(all));
  return { kept, secrets: new RunSecrets({ values, masked, recorded, isPublic: () => false, store }) };
}

test('outputs show no secret, and another executor gets them back exactly', async () => {
  const pieces = fc.constantFrom('abc', 'xyz', '[redacted]', '[redacted 2]', '-', '12345');
  const text = fc.array(pieces, { maxLength: 3 }).map((each) => each.join(''));
  const value = fc.oneof(text, fc.constant(12_345), fc.array(text, { maxLength: 2 }));
  const property = fc.asyncProperty(
    fc.dictionary(text, value, { noNullPrototype: true }),
    async (outputs) => {
      const { kept, secrets } = secretsOf(['abc', 'xyz', '12345']);
      const shown = secrets.conceal(outputs);
      await secrets.stored();
      expect(JSON.stringify(shown)).not.toMatch(/abc|xyz|12345/);
      const later = secretsOf([], kept.masked, JSON.stringify(shown)).secrets;
      const revealed = later.revealOutputs(shown, 'task');
      expect({ ...revealed }).toEqual(outputs);
      expect(later.redact(JSON.stringify(revealed))).not.toMatch(/abc|xyz|12345/);
    },
  );
  await fc.assert(property, { seed: 7 });
});

test('a mask whose value was lost is never a value, nor comes to stand for another', () => {
  const shown = { LOST: '[redacted]', OPEN: 'fine' };
  const { secrets } = secretsOf(['abc'], {}, JSON.stringify(shown));
  expect(secrets.conceal('abc')).toBe('[redacted 2]');
  const revealed = secrets.revealOutputs(shown, 'find');
  expect(revealed.OPEN).toBe('fine');
  expect(() => revealed.LOST).toThrow(/output LOST of task find is masked/);
});
