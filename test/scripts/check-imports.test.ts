import { expect, test } from 'vitest';
import { writePackage } from '../support/package-folder.ts';
import { startProcess } from '../support/process.ts';

const allowed = {
  'schemas/json.ts': '',
  'engine/run/drive.ts': "import { a } from '../kube/cluster.ts';\nimport { b } from './claim.ts';",
  'engine/entry-points/run.ts': "await import('../run/drive.ts');",
  'engine/package/a.ts': "import { a } from '../tasks/wait/definition.ts';",
  'ui/web/main.tsx': "import type { A } from '../api/views.ts';",
  'ui/server/a.ts': "import { a } from '../../engine/index.ts';",
  'cli/main.ts': "await import('../engine/entry-points/run.ts');\nimport { a } from '../engine/index.ts';",
};

const check = (folder) =>
  startProcess(process.execPath, ['--import', 'tsx', 'scripts/check-imports.ts', folder]).done;

test.concurrent('imports from above pass', async (context) => {
  expect(await check(await writePackage(context, allowed))).toMatchObject({ code: 0, output: '' });
});

test.concurrent('each forbidden import and each cycle is named, types and lazy ones too', async (context) => {
  const { code, stderr } = await check(
    await writePackage(context, {
      ...allowed,
      'engine/health/job.ts': "\nimport type {\n  View,\n} from '../kube/view.ts';",
      'engine/kube/watch.ts': "await import('../plan/next.ts');",
      'engine/controller/a.ts': "import { a } from '../operations/trigger.ts';",
      'engine/controller/b.ts': "import { a } from '../reconcile/a.ts';",
      'engine/reconcile/a.ts': "import { a } from '../sources/load.ts';",
      'engine/util/a.ts': "import type { B } from './b.ts';",
      'engine/util/b.ts': "await import('./c.ts');",
      'engine/util/c.ts': "export type { A } from './a.ts';",
      'cli/get.ts': "import type { Cluster } from '../engine/kube/cluster.ts';",
      'engine/tasks/wait/definition.ts': "import { a } from './run.ts';",
      'engine/other/a.ts': '',
      'ui/web/page.tsx': "import { a } from '../../engine/index.ts';",
      'ui/server/b.ts': "import { a } from '../../engine/kube/cluster.ts';",
      'cli/help.ts': "export { a } from '../test/a.ts';",
    }),
  );
  expect(code).toBe(1);
  expect(stderr.trim().split('\n').sort()).toEqual([
    'cli/get.ts:1: cli/ may not import engine/kube/cluster.ts',
    'cli/help.ts:1: cli/ may not import test/a.ts',
    'engine/controller/ may not reach engine/sources/load.ts: engine/controller/b.ts -> engine/reconcile/a.ts -> engine/sources/load.ts',
    'engine/controller/a.ts:1: engine/controller/ may not import engine/operations/trigger.ts',
    'engine/health/job.ts:4: engine/health/ may not import engine/kube/view.ts',
    'engine/kube/watch.ts:1: engine/kube/ may not import engine/plan/next.ts',
    'engine/other/a.ts: is in no layer; add its folder to scripts/check-imports.ts',
    'engine/tasks/wait/definition.ts:1: engine/tasks/definitions/ may not import engine/tasks/wait/run.ts',
    'files form a cycle: engine/util/a.ts -> engine/util/b.ts -> engine/util/c.ts -> engine/util/a.ts',
    'ui/server/b.ts:1: ui/server/ may not import engine/kube/cluster.ts',
    'ui/web/page.tsx:1: ui/web/ may not import engine/index.ts',
  ]);
});
