// Decides from the seed which fault each round has.
import { diceFor } from '../soak/dice.ts';
import { type FaultName, faults } from './faults.ts';

export interface Round {
  fault: FaultName;
  duringUpdate?: boolean;
}

const suffix = '+update';

/** The names of rounds: each fault, and some of them during an update. */
export const everyRound = [
  ...Object.keys(faults),
  ...['pod', 'node', 'controller'].map((name) => name + suffix),
];

/** A pass of a full run. Pods die more often than nodes do, so their faults come eight times. */
export const fullPass = everyRound
  .filter((name) => name !== 'drain-each')
  .flatMap((name) => Array(faults[name]?.hits === 'pod' ? 8 : 1).fill(name));

export const nameOf = ({ fault, duringUpdate }: { fault: string; duringUpdate?: boolean }) =>
  duringUpdate ? fault + suffix : fault;

/** Goes through all of `names` again and again, each time in another order. */
export function* schedule(seed: string, names: string[]): Generator<Round> {
  for (let pass = 0; ; pass++) {
    const dice = diceFor(seed, 'schedule', pass);
    for (const left = [...names]; left.length > 0;) {
      const [name] = left.splice(dice.between(0, left.length - 1), 1);
      yield { fault: name!.replace(suffix, '') as FaultName, duringUpdate: name!.endsWith(suffix) };
    }
  }
}
