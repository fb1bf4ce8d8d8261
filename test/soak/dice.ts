import { createHash } from 'node:crypto';

/** Chance that repeats itself for the same seed. */
export function diceFor(...seed: (string | number)[]) {
  let throws = 0;
  const next = () =>
    createHash('sha1')
      .update([...seed, throws++].join('/'))
      .digest()
      .readUInt32BE() /
    2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  return {
    between,
    chance: (share: number) => next() < share,
    /** One of the keys, each as often as its weight says. */
    weighted<Key extends string>(weights: Record<Key, number>) {
      const entries = Object.entries(weights) as [Key, number][];
      let rest = next() * entries.reduce((sum, [, weight]) => sum + weight, 0);
      return entries.find(([, weight]) => (rest -= weight) < 0)![0];
    },
    some: <T>(least: number, most: number, make: (index: number) => T) =>
      Array.from({ length: between(least, most) }, (_, index) => make(index)),
  };
}

export type Dice = ReturnType<typeof diceFor>;
