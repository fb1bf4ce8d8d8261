// Reads a whole chart. The dependencies that a folder lacks are fetched into memory, so the folder stays as it is.
import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Limits } from '../../api/limits.ts';
import type { Chart, ChartReference } from '../../package/charts/chart.ts';
import { InputError } from '../../util/errors.ts';
import type { Entries } from '../archive/tgz.ts';
import { type Dependency, readDependencies, readMetadata } from './chart-yaml.ts';
import { ChartEntries, entriesUnder, readChartArchive, readChartFolder } from './entries.ts';
import { withoutStrayValues } from './stray-values.ts';

/** A chart that is ready to be embedded. */
export type ReadChart = Omit<Chart, 'digest'>;

function subchartNames(entries: Entries, chart: string): string[] {
  return [...entries.keys()].flatMap((path) => {
    const folder = /^(charts\/[^/_.][^/]*\/)Chart\.yaml$/.exec(path)?.[1];
    return folder ? [readMetadata(entriesUnder(entries, folder), join(chart, folder)).name] : [];
  });
}

async function pull(reference: ChartReference): Promise<Entries> {
  const { pullChart } = await import('./pull.ts');
  return readChartArchive(await pullChart(reference), reference.chart);
}

/** The lock file decides, as long as it agrees with Chart.yaml. */
async function lockedVersion(wanted: Dependency, locked: Dependency[]): Promise<string | undefined> {
  const { default: satisfies } = await import('semver/functions/satisfies.js');
  const range = wanted.version?.replaceAll(',', ' ') ?? '*';
  const fits = ({ name, version = '' }: Dependency): boolean =>
    name === wanted.name && satisfies(version, range, { loose: true, includePrerelease: true });
  return locked.find(fits)?.version ?? wanted.version;
}

async function withDependencies(
  folder: string,
  chart: string,
  boundary: string,
  above: string[],
): Promise<Entries> {
  const real = realpathSync(folder);
  if (above.includes(real) || above.length > Limits.childDepth)
    throw new InputError(`the dependencies of ${chart} form a cycle, or are nested too deep`);
  const entries = await new ChartEntries(chart).addAll(readChartFolder(folder, chart, boundary));
  const wanted = readDependencies(entries, ['requirements.yaml', 'Chart.yaml'], chart);
  const present = wanted.length > 0 ? subchartNames(entries, chart) : [];
  for (const dependency of wanted.filter(({ name }) => !present.includes(name))) {
    const { name, repository } = dependency;
    const path = repository?.startsWith('file://') ? repository.slice('file://'.length) : undefined;
    const local = resolve(folder, path ?? '');
    if (!repository || !existsSync(join(local, 'Chart.yaml'))) {
      const why = repository ? `${repository} is not a chart` : 'it names no repository';
      throw new InputError(
        `${chart}: ${name} is found in Chart.yaml, but missing in charts/ directory, and ${why}`,
      );
    }
    const locked = readDependencies(entries, ['Chart.lock', 'requirements.lock'], chart);
    const found =
      path === undefined
        ? await pull({ chart: name, repository, version: await lockedVersion(dependency, locked) })
        : await withDependencies(local, join(chart, path), local, [...above, real]);
    const metadata = readMetadata(found, name);
    // This is where `helm dependency build` would put it, so the digest is the same after that.
    const target = `charts/${`${metadata.name}-${metadata.version}`.replaceAll('/', '-')}/`;
    if (!entries.has(`${target}Chart.yaml`)) await entries.addAll(found, target);
  }
  return entries;
}

/** `name` is used only in messages. */
export async function chartFromEntries(entries: Entries, name: string): Promise<ReadChart> {
  const metadata = readMetadata(entries, name);
  if (metadata.type === 'library') throw new InputError(`${name}: library charts are not installable`);
  const unpacked = await new ChartEntries(name).addAll(entries);
  return { metadata, files: Object.fromEntries(withoutStrayValues(unpacked)) };
}

/** Links may lead anywhere inside `boundary`. */
export async function chartFromFolder(folder: string, name: string, boundary = folder): Promise<ReadChart> {
  return chartFromEntries(await withDependencies(folder, name, boundary, []), name);
}

export async function chartFromArchive(archive: Uint8Array, name: string): Promise<ReadChart> {
  return chartFromEntries(await readChartArchive(archive, name), name);
}

/** Fetches a chart from a repository or a registry. */
export async function chartFromRemote(reference: ChartReference): Promise<ReadChart> {
  return chartFromEntries(await pull(reference), reference.chart);
}
