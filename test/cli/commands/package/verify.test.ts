import { expect, test } from 'vitest';
import { configMap, packageFiles } from '../../../engine/package/fixture.ts';
import { kplan } from '../../../support/cli.ts';
import { writePackage } from '../../../support/package-folder.ts';

const parameters = [{ name: 'REPLICAS', default: '3' }];
const broken = packageFiles({ parameters, app: configMap('{a: "{{params.REPLICA}}"}') });

test.concurrent('shows each finding under its source line, and exits 2', async (context) => {
  const folder = await writePackage(context, broken);
  const { code, stdout } = await kplan(['package', 'verify', folder]);
  expect(code).toBe(2);
  expect(stdout).toBe(`params.yaml:3:11: warning: unused parameter REPLICAS: nothing reads it [unused]
  3 |   - name: REPLICAS
    |           ^

templates/app.yaml:4:14: error: unknown parameter REPLICA (did you mean REPLICAS?) [template]
  4 | data: {a: "{{params.REPLICA}}"}
    |              ^

${folder}: 1 error, 1 warning
`);
});

test.concurrent('prints findings as JSON', async (context) => {
  const result = await kplan(['package', 'verify', await writePackage(context, broken), '-o', 'json']);
  expect(result.json()).toMatchObject({
    errors: 1,
    warnings: 1,
    findings: [
      { check: 'unused' },
      {
        severity: 'error',
        file: 'templates/app.yaml',
        line: 4,
        column: 14,
        source: 'data: {a: "{{params.REPLICA}}"}',
      },
    ],
  });
});

test.concurrent('warnings fail only with --strict', async (context) => {
  const folder = await writePackage(context, packageFiles({ parameters }));
  expect((await kplan(['package', 'verify', folder])).code).toBe(0);
  expect((await kplan(['package', 'verify', folder, '--strict'])).code).toBe(2);
});
