// Works out what a package reference means: a folder, a shipped operator, an archive, a URL or an OCI artifact.
// Each of them may be a Helm chart instead, and so may a name in one of Helm's repositories.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { ChartChoice } from '../api/charts.ts';
import type { ChartReference } from '../package/charts/chart.ts';
import type { PackageFiles } from '../package/package.ts';
import { OPERATOR_FILES } from '../package/package-files.ts';
import { unreadable } from '../package/text-file.ts';
import { InputError } from '../util/errors.ts';
import { didYouMean } from '../util/suggest.ts';
import type { ArchiveContents } from './archive/contents.ts';
import type * as Charts from './charts/chart-source.ts';
import type { ReadChart } from './charts/read-chart.ts';
import { readArchiveFile, readDocuments, readFolder } from './folder.ts';
import { shownReference, URL_START } from './reference.ts';
import { shippedOperators } from './shipped.ts';

/** A place from which one package can be read. */
export interface PackageSource {
  /** Is the same for any two references to one package. */
  identity: string;
  folder?: string;
  read(): Promise<PackageFiles>;
  /** Reads the package's README and licence. */
  documents(): Promise<Record<string, string>>;
  /** Finds a package that one of its Operator tasks names, or a library that it imports. */
  findChild(reference: string, wanted: Wanted): Promise<PackageSource>;
  /** Reads a chart that one of its Helm tasks names. */
  readChart(reference: ChartReference): Promise<ReadChart>;
  /** Returns the chart, if the source is a bare one. */
  bareChart?(): Promise<ReadChart | undefined>;
}

interface Wanted extends ChartChoice {
  /** A library needs no operator.yaml. */
  library?: boolean;
}

const charts = (): Promise<typeof Charts> => import('./charts/chart-source.ts');

/** `base` is the folder that a path is relative to. */
export function findSource(reference: string, base: string, wanted: Wanted = {}): PackageSource {
  const { repository, version } = wanted;
  const chart = { chart: reference, repository, version };
  if (repository !== undefined || (version !== undefined && reference.startsWith('oci://')))
    return chartSource(reference, (each) => each.chartFromRemote(chart));
  const path = resolve(base, reference);
  const isInRepository =
    /^\w[^/]*\/[^/]+$/.test(reference) && !/\.(tgz|gz)$/.test(reference) && !existsSync(path);
  if (isInRepository)
    return chartSource(reference, (each) => each.chartFromKnownRepository(chart, notFound(reference)));
  if (version !== undefined)
    throw new InputError(
      `--version chooses a chart in a repository or a registry, and ${shownReference(reference)} is in neither`,
    );
  if (URL_START.test(reference)) return remoteSource(reference, wanted);
  if (OPERATOR_FILES.some((name) => existsSync(join(path, name)))) return folderSource(path);
  const folder = existsSync(join(path, 'Chart.yaml')) ? undefined : shippedOperators().get(reference);
  if (folder !== undefined) return folderSource(folder);
  if (!existsSync(path)) throw new InputError(notFound(reference));
  return localSource(reference, path, wanted);
}

function notFound(reference: string): string {
  const names = [...shippedOperators().keys()];
  const hint = didYouMean(reference, names) || ` (shipped: ${names.join(', ') || 'none'})`;
  return `there is no package ${reference}: no such folder, file or shipped operator${hint}`;
}

function localSource(reference: string, path: string, wanted: Wanted): PackageSource {
  const entry = statSync(path);
  if (basename(path) === 'Chart.yaml') return localSource(dirname(reference), dirname(path), wanted);
  if (existsSync(join(path, 'Chart.yaml')))
    return chartSource(realpathSync(path), (each) => each.chartFromFolder(path, reference));
  if (entry.isDirectory() && wanted.library) return folderSource(path);
  if (entry.isDirectory()) throw new InputError(`${reference} is not a package: it has no operator.yaml`);
  if (OPERATOR_FILES.includes(basename(path))) return folderSource(dirname(path));
  if (!entry.isFile() || !/\.(tgz|tar\.gz)$/i.test(path))
    throw new InputError(
      `${reference} is not a package: give the folder that holds operator.yaml, or a .tgz`,
    );
  return openedLater(`${reference}#`, async () =>
    archiveSource(reference, wanted, await readArchiveFile(path, reference)),
  );
}

function folderSource(path: string): PackageSource {
  const folder = realpathSync(path);
  const reading = async <T>(read: (folder: string) => T): Promise<T> => {
    try {
      return read(path);
    } catch (error) {
      throw unreadable(path, error);
    }
  };
  return {
    identity: folder,
    folder,
    read: () => reading(readFolder),
    documents: () => reading(readDocuments),
    findChild: async (reference, wanted) => {
      const isPath = reference.includes('/') && !URL_START.test(reference);
      if (wanted.library && isPath && !existsSync(resolve(folder, reference)))
        throw new InputError(`there is no library ${reference}: no such folder or file`);
      return findSource(reference, folder, wanted);
    },
    readChart: async (reference) => (await charts()).chartForFolder(folder, reference),
  };
}

/** A bare chart is read as a package with one Helm task. */
function chartSource(identity: string, read: (module: typeof Charts) => Promise<ReadChart>): PackageSource {
  let reading: Promise<ReadChart> | undefined;
  const chart = (): Promise<ReadChart> => (reading ??= charts().then(read));
  return {
    identity,
    read: async () => (await charts()).packageAround(await chart()),
    documents: async () => ({}),
    findChild: (reference) =>
      Promise.reject(new InputError(`a chart does not hold the package ${reference}`)),
    readChart: chart,
    bareChart: chart,
  };
}

/** For a source whose kind is known only once it has been fetched. */
function openedLater(identity: string, open: () => Promise<PackageSource>): PackageSource {
  let opening: Promise<PackageSource> | undefined;
  const source = (): Promise<PackageSource> => (opening ??= open());
  return {
    identity,
    read: async () => (await source()).read(),
    documents: async () => (await source()).documents(),
    findChild: async (reference, wanted) => (await source()).findChild(reference, wanted),
    readChart: async (reference) => (await source()).readChart(reference),
    bareChart: async () => (await source()).bareChart?.(),
  };
}

function remoteSource(reference: string, wanted: Wanted): PackageSource {
  const name = reference.startsWith('oci://') ? reference : shownReference(reference);
  if (!/^(https?|oci):/.test(reference))
    throw new InputError(`cannot read ${name}: a URL begins with https://, http:// or oci://`);
  return openedLater(`${name}#`, async () =>
    archiveSource(name, wanted, await (await import('./remote.ts')).fetchArchive(reference)),
  );
}

async function archiveSource(name: string, { library }: Wanted, archive: Uint8Array): Promise<PackageSource> {
  const { unpackArchive } = await import('./archive/tgz.ts');
  const { ArchiveContents } = await import('./archive/contents.ts');
  const entries = await unpackArchive(archive, name);
  const chart = (await charts()).chartIn(entries);
  if (chart && !OPERATOR_FILES.some((file) => chart.has(file) || entries.has(file)))
    return chartSource(name, (each) => each.chartFromEntries(chart, name));
  return withinArchive(name, ArchiveContents.of(entries, name, library));
}

/** An archive cannot make us read the user's files or fetch more: its children are inside it, or shipped. */
function withinArchive(name: string, contents: ArchiveContents): PackageSource {
  return {
    identity: `${name}#${contents.root}`,
    read: async () => contents.files(),
    documents: async () => contents.documents(),
    findChild: async (reference, { library }) => {
      const child = contents.at(reference, library);
      if (child) return withinArchive(name, child);
      const shipped = shippedOperators().get(reference);
      if (shipped !== undefined) return folderSource(shipped);
      throw new InputError(
        `${name} does not hold the ${library ? 'library' : 'package'} ${reference}: kplan package create embeds ${library ? 'libraries' : 'children'}`,
      );
    },
    readChart: async (reference) => {
      const chart = await (await charts()).chartForArchive(contents.entries, contents.root, reference);
      if (chart) return chart;
      throw new InputError(
        `${name} does not hold the chart ${shownReference(reference.chart)}: kplan package create embeds charts`,
      );
    },
  };
}
