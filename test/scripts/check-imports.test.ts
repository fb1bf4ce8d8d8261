import { expect, test } from 'vitest';
import { writePackage } from '../support/package-folder.ts';
import { startProcess } from '../support/process.ts';

const allowed = {
  'schemas/json.ts': '',
  'engine/run/drive.ts': "import { a } from '../kube/cluster.ts';\nimport { b } from './claim.ts';",
  'cli/main.ts': "await import('../engine/run/drive.ts');",
};

const check = (folder) =>
  startProcess(process.execPath, ['--import', 'tsx', 'scripts/check-imports.ts', folder]).done;

test.concurrent('imports from above pass', async (context) => {
  expect(await check(await writePackage(context, allowed))).toMatchObject({ code: 0, output: '' });
});

test.concurrent('each import from below is named, types and lazy ones too', async (context) => {
  const { code, stderr } = await check(
    await writePackage(context, {
      ...allowed,
      'engine/health/job.ts': "\nimport type {\n  View,\n} from '../kube/view.ts';",
      'engine/kube/watch.ts': "await import('../plan/next.ts');",
      'engine/controller/a.ts': "import { a } from '../operations/trigger.ts';",
      'engine/other/a.ts': '',
      'cli/help.ts': "export { a } from '../test/a.ts';",
    }),
  );
  expect(code).toBe(1);
  expect(stderr.trim().split('\n').sort()).toEqual([
    'cli/help.ts:1: cli/ may not import test/a.ts',
    'engine/controller/a.ts:1: engine/controller/ may not import engine/operations/trigger.ts',
    'engine/health/job.ts:4: engine/health/ may not import engine/kube/view.ts',
    'engine/kube/watch.ts:1: engine/kube/ may not import engine/plan/next.ts',
    'engine/other/a.ts: is in no layer; add its folder to scripts/check-imports.ts',
  ]);
});
