import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BODIES, metadata } from './versions.ts';
import { comparable, testWriter } from './writer.ts';

const seed = Number(process.env.KPLAN_TEST_SEED ?? 1);
const MANY = ['Deployment', 'StatefulSet', 'Service'];

test.concurrent.for(Object.entries(BODIES))(
  'a changed %s equals a fresh install of its second version, or the change is refused as immutable',
  async ([kind, [apiVersion, body]], context) => {
    const { write, change, createAs } = await testWriter(context);
    const version = fc.record({ body, metadata });
    const installer = fc.constantFrom('kplan', 'kplan', 'kubectl-client-side-apply', 'helm');
    const pairs = fc.sample(fc.tuple(version, version, installer), {
      seed,
      numRuns: MANY.includes(kind) ? 30 : 10,
    });
    let changed = 0;
    for (const [index, [first, second, by]] of pairs.entries()) {
      const named = (each, name = `o${index}`) => ({
        apiVersion,
        kind,
        ...each.body,
        metadata: { ...each.metadata, name },
      });
      const story = `${by} installed ${JSON.stringify(first)}, and then came ${JSON.stringify(second)}`;
      await (by === 'kplan' ? write(named(first)) : createAs(by, named(first)));
      const result = await change(named(second)).catch((error) => {
        if (/is immutable|may not change once set/.test(error.message)) return undefined;
        error.message += `\n${story}`;
        throw error;
      });
      // An adoption leaves this as it is, because it cannot be changed.
      if (!result || (by !== 'kplan' && JSON.stringify(first).includes('podManagementPolicy'))) continue;
      const fresh = await write(named(second, 'fresh'), { dryRun: true, probablyExists: false });
      context.expect.soft(comparable(result), story).toEqual(comparable(fresh));
      changed += 1;
    }
    expect(changed).toBeGreaterThan(pairs.length / 2);
  },
);
