// Divides Instances into waves, and works through the waves. It knows nothing of the cluster.
import { InputError } from '../util/errors.ts';
import { mapBounded } from '../util/map-bounded.ts';

/** How much of the fleet has been begun when a wave ends: a number of Instances, or a percentage. */
export interface WaveSize {
  amount: number;
  isPercent: boolean;
}

/** One Instance goes first, so that a bad change reaches no other. */
export const DEFAULT_WAVES = '1,100%';

function parseSize(word: string): WaveSize {
  const [, digits, percent] = /^(\d+|\d*\.\d+(?=\s*%))\s*(%?)$/.exec(word) ?? [];
  const size = { amount: Number(digits), isPercent: percent === '%' };
  if (size.amount > 0 && (!size.isPercent || size.amount <= 100)) return size;
  throw new InputError(
    `a wave is a number of Instances or a percentage up to 100, as in 1,25%,100%, but one is ${JSON.stringify(word)}`,
  );
}

export function parseWaves(text: string): WaveSize[] {
  const words = text.split(',').map((word) => word.trim());
  const sizes = words.map(parseSize);
  for (const [index, { amount, isPercent }] of sizes.entries()) {
    const earlier = sizes.slice(0, index);
    const isWhole = earlier.some((size) => size.isPercent && size.amount === 100);
    if (isWhole || earlier.some((size) => size.isPercent === isPercent && size.amount >= amount)) {
      throw new InputError(
        `each wave counts the waves before it too, so ${words[index]} adds nothing in ${text}; write rising sizes, such as 1,25%,100%`,
      );
    }
  }
  return sizes;
}

/** A percentage is rounded up. A wave that adds nothing is left out, and so are the members after the last wave. */
export function intoWaves<T>(members: T[], sizes: WaveSize[]): T[][] {
  const waves: T[][] = [];
  let begun = 0;
  for (const { amount, isPercent } of sizes) {
    const end = Math.min(isPercent ? Math.ceil((members.length * amount) / 100) : amount, members.length);
    if (end <= begun) continue;
    waves.push(members.slice(begun, end));
    begun = end;
  }
  return waves;
}

/** A wave begins when the one before it has ended. `mayBegin` is asked before each member. */
export async function runWaves<T>(
  waves: T[][],
  { parallel, mayBegin }: { parallel: number; mayBegin: () => boolean },
  work: (member: T) => Promise<void>,
): Promise<void> {
  for (const wave of waves) {
    await mapBounded(wave, parallel, async (member) => {
      if (mayBegin()) await work(member);
    });
  }
}
