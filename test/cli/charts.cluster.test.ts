import { join } from 'node:path';
import { expect, test } from 'vitest';
import { chartFiles, privateHelm } from '../engine/sources/charts/charts.ts';
import { appFiles } from '../support/app.ts';
import { kplan } from '../support/cli.ts';
import { configMap } from '../support/manifests.ts';
import { testNamespace } from '../support/namespace.ts';
import { writePackage } from '../support/package-folder.ts';

const SEEN =
  'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: seen}\ndata: {values: {{ toJson .Values | quote }}}';

test.concurrent(
  "a chart's values stay, go back, can be read, and are stored only in Secrets",
  async (context) => {
    const [ns, { env }] = await Promise.all([testNamespace(context), privateHelm(4)]);
    const chart = (version: string, values: object) => ({
      ...chartFiles({ name: 'My_App', version }, `${version}/`),
      [`${version}/templates/config.yaml`]: SEEN,
      [`${version}/values.yaml`]: values,
    });
    const folder = await writePackage(context, {
      ...chart('v1.0', { image: 'old', gone: 1 }),
      ...chart('v2.0', { image: 'new', gone: 1 }),
      'v1.0/production.yaml': { auth: { user: 'given-user' }, list: ['given-a'] },
    });
    const ok = async (...args: string[]) => {
      const result = await ns.kplan(args, {
        env: { ...env, KUBECONFIG: ns.kubeconfig },
        input: 'auth: {user: given-piped}',
      });
      expect(result.code, result.output).toBe(0);
      return result;
    };
    const seen = async () => JSON.parse((await ns.get('ConfigMap', 'seen')).data.values);

    await ok(
      'install',
      join(folder, 'v1.0'),
      '-f',
      join(folder, 'v1.0/production.yaml'),
      '--set',
      'gone=null',
    );
    await ok('update', '-l', 'kplan.dev/operator=my-app', '--set', 'list[1]=given-b');
    const first = { auth: { user: 'given-user' }, list: ['given-a', 'given-b'] };
    expect(await seen()).toEqual({ ...first, image: 'old' });

    const upgrade = await ok('upgrade', join(folder, 'v2.0'), '-f', '-');
    expect(upgrade.output).toContain('not given again, and stay (--reset-values drops them): gone, list');
    expect(await seen()).toEqual({ ...first, auth: { user: 'given-piped' }, image: 'new' });
    await ok('rollback');
    expect((await ok('get', 'values', '-o', 'json')).json()).toEqual({ ...first, gone: null });

    expect((await ok('update', '--reset-values')).output).toContain('are dropped: auth.user, gone, list');
    expect(await seen()).toEqual({ image: 'old', gone: 1 });
    const records = await Promise.all(
      ['Instance', 'OperatorVersion', 'PlanRun', 'Event'].map((kind) => ns.list(kind)),
    );
    expect(JSON.stringify(records)).not.toMatch(/given-[a-z]/);
  },
);

test.concurrent('a package with no chart refuses -f, and names its own flags', async (context) => {
  const folder = await writePackage(
    context,
    appFiles({ apply: { a: configMap('a') }, plans: { deploy: ['a'] } }),
  );
  const { code, stderr } = await kplan(['install', folder, '--dry-run=client', '-f', 'values.yaml']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('give its parameters with -P and -p')]);
});
