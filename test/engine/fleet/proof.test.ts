import { expect, test } from 'vitest';
import { rollbackUndoesOnly } from '../../../engine/fleet/proof.ts';

const v1 = { operatorVersion: 'v1', given: { SIZE: 1 } };
const change = { package: { parameters: [{ name: 'SIZE' }, { name: 'LEVEL' }] } };

test.for([
  ['only this change', 'v1', { SIZE: 1, LEVEL: 'debug' }, false, true],
  ['this upgrade', 'v2', { SIZE: 1 }, true, true],
  ['an earlier value too', 'v1', { SIZE: 5, LEVEL: 'debug' }, false, false],
  ['an earlier upgrade too', 'v2', { SIZE: 1, LEVEL: 'debug' }, false, false],
] as const)('a rollback that would undo %s', ([, operatorVersion, parameters, isPackageGiven, allowed]) => {
  const unfinished = { previous: v1, owed: ['deploy'] };
  const finished = { previous: { operatorVersion, given: parameters }, replaced: v1 };
  for (const status of [unfinished, finished]) {
    const instance = {
      metadata: { generation: 2 },
      spec: { operatorVersion, parameters },
      status: { ...status, observedGeneration: 2 },
    };
    expect(rollbackUndoesOnly(instance, { ...change, isPackageGiven }, ['LEVEL'])).toBe(allowed);
  }
});
