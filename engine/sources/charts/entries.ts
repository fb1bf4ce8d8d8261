// Collects a chart's files from a folder or an archive, as Helm's loader does.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { Limits } from '../../api/limits.ts';
import { unreadable } from '../../package/text-file.ts';
import { InputError } from '../../util/errors.ts';
import type { Entries } from '../archive/tgz.ts';
import { type IsIgnored, parseHelmignore } from './helmignore.ts';

const PACKED_SUBCHART = /^((?:charts\/[^/]+\/)*charts\/[^/_.][^/]*)\.tgz$/;
// These would change the digest while the chart stays the same.
const NEVER_READ = /(^|\/)(\.git|\.DS_Store)$/;

/** Collects files, and throws as soon as they pass a limit. */
export class ChartEntries extends Map<string, Uint8Array> {
  #bytes = 0;

  constructor(private readonly chart: string) {
    super();
  }

  /** `read` is called only if there is room for `size` bytes. */
  add(path: string, size: number, read: () => Uint8Array): void {
    const hint = 'list what it does not need in its .helmignore';
    if ((this.#bytes += size) > Limits.chartBytes)
      throw new InputError(
        `the chart ${this.chart} is larger than ${Limits.chartBytes / 2 ** 20} MiB: ${hint}`,
      );
    if (this.size >= Limits.archiveEntries)
      throw new InputError(`the chart ${this.chart} has more than ${Limits.archiveEntries} files: ${hint}`);
    this.set(path, read());
  }

  /** Adds files under a folder, and unpacks the subcharts among them, which then compress far better. */
  async addAll(entries: Entries, folder = '', depth = 0): Promise<this> {
    if (depth > Limits.childDepth)
      throw new InputError(`the subcharts of ${this.chart} are nested more than ${Limits.childDepth} deep`);
    for (const [path, bytes] of entries) {
      const stem = PACKED_SUBCHART.exec(path)?.[1];
      if (stem === undefined || entries.has(`${stem}/Chart.yaml`)) {
        this.add(folder + path, bytes.length, () => bytes);
        continue;
      }
      const inner = await readChartArchive(bytes, `${folder}${path} in ${this.chart}`);
      await this.addAll(inner, `${folder}${stem}/`, depth + 1);
    }
    return this;
  }
}

function ignoreRules(file: Uint8Array | undefined, chart: string): IsIgnored {
  return parseHelmignore(Buffer.from(file ?? []).toString(), join(chart, '.helmignore'));
}

function isInChart(path: string): boolean {
  return existsSync(join(path, 'Chart.yaml')) || (dirname(path) !== path && isInChart(dirname(path)));
}

/** A link may lead to a file in `boundary`, or in any chart, as where several charts share their helpers. */
export function readChartFolder(folder: string, chart: string, boundary = folder): Entries {
  const entries = new ChartEntries(chart);
  const rulesFile = join(folder, '.helmignore');
  const isIgnored = ignoreRules(existsSync(rulesFile) ? readFileSync(rulesFile) : undefined, chart);
  const root = realpathSync(boundary) + sep;

  function visit(path: string, above: readonly string[]): void {
    const entry = statSync(join(folder, path), { throwIfNoEntry: false });
    if (NEVER_READ.test(path) || isIgnored(path, entry?.isDirectory() ?? false)) return;
    const [real, name] = [realpathSync(join(folder, path)), join(chart, path)];
    // A chart from elsewhere must not carry the user's own files into the cluster.
    if (!real.startsWith(root) && !isInChart(real))
      throw new InputError(`${name} is a link that leads out of the chart: copy the file in`);
    if (entry?.isFile()) return entries.add(path, entry.size, () => readFileSync(real));
    if (!entry?.isDirectory()) throw new InputError(`${name} is not a regular file`);
    if (above.includes(real)) throw new InputError(`${name} is a link to a folder that contains it`);
    visitAll(`${path}/`, [...above, real]);
  }

  function visitAll(inside: string, above: readonly string[]): void {
    for (const name of readdirSync(join(folder, inside)).sort()) {
      try {
        visit(inside + name, above);
      } catch (error) {
        throw unreadable(join(chart, inside, name), error);
      }
    }
  }

  visitAll('', [realpathSync(folder)]);
  return entries;
}

/** Returns the files of a folder in an archive. `folder` is empty, or ends in a slash. */
export function entriesUnder(entries: Entries, folder: string): Entries {
  const inside = [...entries].filter(([path]) => path.startsWith(folder) && !NEVER_READ.test(path));
  return new Map(inside.map(([path, bytes]) => [path.slice(folder.length), bytes]));
}

/** Returns the chart that is the archive's one folder, if it has one. */
export function chartIn(entries: Entries): Entries | undefined {
  const [first, second] = [...entries.keys()].filter((path) => /^[^/]+\/Chart\.yaml$/.test(path));
  return first && !second ? entriesUnder(entries, first.slice(0, -'Chart.yaml'.length)) : undefined;
}

export async function readChartArchive(archive: Uint8Array, name: string): Promise<Entries> {
  const { unpackArchive } = await import('../archive/tgz.ts');
  const chart = chartIn(await unpackArchive(archive, name));
  if (!chart) throw new InputError(`${name} is not a chart: it has no folder with a Chart.yaml`);
  return chart;
}

/** Applies .helmignore to a chart's folder that was packed with something else, such as a package. */
export function withoutIgnored(entries: Entries, chart: string): Entries {
  const isIgnored = ignoreRules(entries.get('.helmignore'), chart);
  const isKept = (path: string): boolean =>
    !isIgnored(path, false) &&
    ![...path.matchAll(/\//g)].some(({ index }) => isIgnored(path.slice(0, index), true));
  return new Map([...entries].filter(([path]) => isKept(path)));
}
