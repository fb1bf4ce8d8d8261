import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, type TestContext, vi } from 'vitest';
import { embeddedCharts } from '../../../../engine/package/charts/chart.ts';
import { loadPackage } from '../../../../engine/sources/load.ts';
import { writePackage } from '../../../support/package-folder.ts';
import { startRegistry } from '../../../support/registry.ts';
import { basic, htpasswd, login, serve } from '../servers.ts';
import { chartFiles, loadChart, privateHelm } from './charts.ts';

const credentials = ['--username', login.username, '--password', login.password];

/** Packs versions 1.0.0 and 1.1.0 of the chart `db`, and makes that Helm the user's. */
async function published(context: TestContext, major: 3 | 4) {
  const { helm, env } = await privateHelm(major);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  context.onTestFinished(() => void vi.unstubAllEnvs());
  const folder = await writePackage(context, { ...chartFiles({ name: 'db' }, 'db/'), htpasswd });
  for (const version of ['1.0.0', '1.1.0'])
    await helm('package', join(folder, 'db'), '--version', version, '--destination', folder);
  return { helm, folder };
}

async function versionOf(reference: string, choice = {}) {
  return embeddedCharts((await loadPackage(reference, '.', choice)).files)[0]!.metadata.version;
}

test.for([3, 4] as const)(
  "a classic repository is read with the user's login, by Helm %i",
  async (major, context) => {
    const { helm, folder } = await published(context, major);
    const { url } = await serve(context, async ({ url: path = '', headers }, response) => {
      if (!path.startsWith('/open/') && headers.authorization !== `Basic ${basic}`) response.statusCode = 401;
      response.end(await readFile(join(folder, path.replace('/open', ''))).catch(() => ''));
    });
    await helm('repo', 'index', folder);
    await expect(versionOf('ours/db')).rejects.toThrow(
      'If it is a chart, add its repository: helm repo add ours URL',
    );
    await expect(versionOf('db', { repository: url })).rejects.toThrow(/^cannot fetch the chart db: .*401/);
    expect(await versionOf('db', { repository: `${url}/open`, version: '~1.0' })).toBe('1.0.0');

    await helm('repo', 'add', 'ours', url, ...credentials);
    expect(await versionOf('ours/db')).toBe('1.1.0');
    expect(await versionOf('db', { repository: `${url}/`, version: '1.0.0' })).toBe('1.0.0');
    await expect(versionOf('ours/db', { version: '3' })).rejects.toThrow(
      /cannot fetch the chart ours\/db: .*matching 3/,
    );
    const { digest } = await loadPackage(join(folder, 'db-1.1.0.tgz'));
    for (const reference of ['ours/db', `${url}/open/db-1.1.0.tgz`])
      expect((await loadPackage(reference)).digest).toBe(digest);

    const dependency = { name: 'db', version: '^1.0.0', repository: url };
    const app = await writePackage(context, chartFiles({ dependencies: [dependency] }));
    expect((await loadChart(app)).files).toHaveProperty(['charts/db-1.1.0/Chart.yaml']);
    await writeFile(
      join(app, 'Chart.lock'),
      JSON.stringify({ dependencies: [{ ...dependency, version: '1.0.0' }] }),
    );
    expect((await loadChart(app)).files).toHaveProperty(['charts/db-1.0.0/Chart.yaml']);
    expect(await readdir(app)).toEqual(['Chart.lock', 'Chart.yaml', 'templates']);
  },
);

test.for([3, 4] as const)("a registry is read with Helm's own login, by Helm %i", async (major, context) => {
  const { helm, folder } = await published(context, major);
  const { host } = await startRegistry(context, {
    auth: { htpasswd: { realm: 'tests', path: join(folder, 'htpasswd') } },
  });
  const reference = `oci://${host}/charts/db`;
  await expect(versionOf(reference)).rejects.toThrow(/401|credentials/);
  await helm('registry', 'login', host, '--plain-http', ...credentials);
  for (const version of ['1.0.0', '1.1.0'])
    await helm('push', join(folder, `db-${version}.tgz`), `oci://${host}/charts`, '--plain-http');
  expect(await versionOf(reference)).toBe('1.1.0');
  expect(await versionOf(`${reference}:1.0.0`)).toBe('1.0.0');
  expect(await versionOf(reference, { version: '<1.1' })).toBe('1.0.0');
  await expect(versionOf(`${reference}:1.0.0`, { version: '1.1.0' })).rejects.toThrow(
    'names a version already',
  );
});
