// This module defines how a Helm chart is embedded in a package, and reads it back.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { InputError } from '../../util/errors.ts';
import { canonicalJson } from '../../util/json.ts';
import type { PackageFiles } from '../package.ts';
import { CHART_FILE, embeddedFolder, isChartFile } from '../package-files.ts';

/** These are the fields with which a Helm task names its chart. */
export interface ChartReference {
  chart: string;
  repository?: string;
  version?: string;
}

/** This is what kplan uses of Chart.yaml, as it is written there. */
export interface ChartMetadata {
  name: string;
  version: string;
  appVersion?: string;
  description?: string;
  home?: string;
  kubeVersion?: string;
  type?: string;
}

/** A chart's files by path. Subcharts are unpacked under charts/, and .helmignore has been applied. */
export type ChartFiles = Record<string, string | Uint8Array>;

/** A chart is complete: rendering it fetches nothing. */
export interface Chart {
  metadata: ChartMetadata;
  files: ChartFiles;
  /** SHA-256 of the content, in hex. */
  digest: string;
}

/** Nothing in this form is compressed, so the digest does not depend on a version of gzip. */
interface StoredChart {
  metadata: ChartMetadata;
  texts: Record<string, string>;
  base64: Record<string, string>;
}

const opened = new WeakMap<PackageFiles, Map<string, Chart>>();

/** Returns the package's file that holds the chart. Stored packages depend on this, so it must not change. */
export function chartPath({ chart, repository = '', version = '' }: ChartReference): string {
  return embeddedFolder(JSON.stringify(['chart', chart, repository, version])) + CHART_FILE;
}

/** Returns the text to store at `chartPath`. The same files always give the same text. */
export function encodeChart({ metadata, files }: Omit<Chart, 'digest'>): string {
  const entries = Object.entries(files).map(([path, content]) => [path, Buffer.from(content)] as const);
  const encoded = (asText: boolean): Record<string, string> =>
    Object.fromEntries(
      entries
        .filter(([, bytes]) => isUtf8(bytes) === asText)
        .map(([path, bytes]) => [path, bytes.toString(asText ? 'utf8' : 'base64')]),
    );
  return canonicalJson({ metadata, texts: encoded(true), base64: encoded(false) } satisfies StoredChart);
}

function decodeChart(text: string, name: string): Chart {
  try {
    const { metadata, texts, base64 } = JSON.parse(text) as StoredChart;
    if (typeof metadata.name !== 'string' || typeof texts['Chart.yaml'] !== 'string')
      throw new Error('it has no Chart.yaml');
    const binaries = Object.entries(base64).map(
      ([path, data]) => [path, Buffer.from(data, 'base64')] as const,
    );
    const digest = createHash('sha256').update(text).digest('hex');
    return { metadata, files: { ...texts, ...Object.fromEntries(binaries) }, digest };
  } catch (cause) {
    throw new InputError(`the embedded chart ${name} is damaged`, { cause });
  }
}

function chartAt(files: PackageFiles, path: string, name: string): Chart {
  const text = files[path];
  if (text === undefined) throw new InputError(`the chart ${name} is not embedded`);
  const charts = opened.get(files) ?? new Map<string, Chart>();
  const chart = charts.get(path) ?? decodeChart(text, name);
  opened.set(files, charts.set(path, chart));
  return chart;
}

/** Returns the chart that a task of this package names. */
export function chartOf(files: PackageFiles, reference: ChartReference): Chart {
  return chartAt(files, chartPath(reference), reference.chart);
}

/** Returns every chart in the package, its children's too. */
export function embeddedCharts(files: PackageFiles): Chart[] {
  return Object.keys(files)
    .filter(isChartFile)
    .map((path) => chartAt(files, path, path));
}
