// Finds the chart that a reference means: on the command line, or in a package's Helm task.
import { existsSync, statSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import type { ChartReference } from '../../package/charts/chart.ts';
import { InputError } from '../../util/errors.ts';
import type { Entries } from '../archive/tgz.ts';
import { readArchiveFile } from '../folder.ts';
import { shownReference, URL_START } from '../reference.ts';
import { entriesUnder, withoutIgnored } from './entries.ts';
import {
  chartFromArchive,
  chartFromEntries,
  chartFromFolder,
  chartFromRemote,
  type ReadChart,
} from './read-chart.ts';

export { chartFromEntries, chartFromFolder, chartFromRemote } from './read-chart.ts';
export { chartIn } from './entries.ts';
export { packageAround } from './wrap.ts';

/** Reads `REPOSITORY/NAME`. `missing` is the error if Helm knows no such repository. */
export async function chartFromKnownRepository(
  reference: ChartReference,
  missing: string,
): Promise<ReadChart> {
  const [name] = reference.chart.split('/');
  const { knownRepositories } = await import('./pull.ts');
  const known = await knownRepositories().catch((error: unknown) => {
    throw error instanceof InputError
      ? new InputError(`${missing}. If it is a chart: ${error.message}`)
      : error;
  });
  if (known.some((each) => each.name === name)) return chartFromRemote(reference);
  throw new InputError(`${missing}. If it is a chart, add its repository: helm repo add ${name} URL`);
}

/** Reads the chart that a task of the package in `folder` names. */
export async function chartForFolder(folder: string, reference: ChartReference): Promise<ReadChart> {
  const { chart, repository, version } = reference;
  if (repository !== undefined || chart.startsWith('oci://')) return chartFromRemote(reference);
  if (URL_START.test(chart)) {
    const { fetchArchive } = await import('../remote.ts');
    return chartFromArchive(await fetchArchive(chart), shownReference(chart));
  }
  const path = resolve(folder, chart);
  if (!existsSync(path)) {
    const missing = `there is no chart ${chart}: no such folder or file`;
    if (!/^(?!charts\/)\w[^/]*\/[^/]+$/.test(chart)) throw new InputError(missing);
    return chartFromKnownRepository(reference, missing);
  }
  const isFolder = statSync(path).isDirectory();
  if (isFolder && !existsSync(resolve(path, 'Chart.yaml')))
    throw new InputError(`${chart} is not a chart: it has no Chart.yaml`);
  const found = isFolder
    ? await chartFromFolder(path, chart, folder)
    : await chartFromArchive(await readArchiveFile(path, chart), chart);
  if (version === undefined || version === found.metadata.version) return found;
  throw new InputError(`${chart} has version ${found.metadata.version}, not ${version}`);
}

/** An archive cannot make us fetch more, so the chart must be inside it. `root` is the package's folder there. */
export async function chartForArchive(
  entries: Entries,
  root: string,
  { chart }: ChartReference,
): Promise<ReadChart | undefined> {
  const path = posix.join(root, chart).replace(/\/$/, '');
  const packed = entries.get(path);
  if (packed) return chartFromArchive(packed, chart);
  if (!entries.has(`${path}/Chart.yaml`)) return undefined;
  return chartFromEntries(withoutIgnored(entriesUnder(entries, `${path}/`), chart), chart);
}
