// This module decides which files make up a package, and in what form they are stored, wherever they come from.
import { createHash } from 'node:crypto';
import { Limits } from '../api/limits.ts';
import { plainText } from '../template/source.ts';
import { decodeText } from '../util/decode-text.ts';
import { InputError } from '../util/errors.ts';
import { canonicalJson } from '../util/json.ts';
import type { PackageFiles } from './package.ts';

const EMBEDDED = /^(embedded\/[\da-f]{12}\/)+/;
const MEMBER = /^((operator|params)\.ya?ml$|templates\/|manifests\/|files\/)/;
const EDITOR_FILES =
  /(^|\/)(\.DS_Store|Thumbs\.db|desktop\.ini|\.gitkeep|Icon\r|\._[^/]*|\.#[^/]*|#[^/]*#|[^/]*(~|\.sw[op]|:Zone\.Identifier))$|(^|\/)\.git\//;
const NOT_A_RESOURCE = /^(templates|manifests)\/(.*\/)?(\.|README[^/]*$|[^/]*\.(bak|old|orig|rej)$)/i;

export const OPERATOR_FILES = ['operator.yaml', 'operator.yml'];
/** An embedded chart is this one file, in a folder under embedded/. */
export const CHART_FILE = 'chart.json';
export const PACKAGE_FOLDERS = ['templates', 'manifests', 'files', 'embedded'];

export function isChartFile(path: string): boolean {
  return path !== CHART_FILE && path.replace(EMBEDDED, '') === CHART_FILE;
}

/** Whether a path, with forward slashes, is part of what gets installed. */
export function isPackageFile(path: string): boolean {
  const inner = path.replace(EMBEDDED, '');
  if (isChartFile(path)) return true;
  return MEMBER.test(inner) && !EDITOR_FILES.test(inner) && !NOT_A_RESOURCE.test(inner);
}

/** Whether the file is included in the package's archive, but is not installed. */
export function isDocument(path: string): boolean {
  return /^(README|LICEN[CS]E|NOTICE)(\.md|\.txt)?$/i.test(path);
}

/** Returns the text to store. It does not depend on how an editor saved the file, except for line ends under files/. */
export function decodePackageFile(path: string, bytes: Uint8Array): string {
  const text = decodeText(bytes, path);
  return path.replace(EMBEDDED, '').startsWith('files/') ? text : plainText(text);
}

/** Adds up a package's files, and throws as soon as they pass a limit. Charts have a limit of their own. */
export class PackageSize {
  #count = 0;
  #bytes = { packageBytes: 0, chartBytes: 0 };

  add(path: string, bytes: number): void {
    if (++this.#count > Limits.packageFiles)
      throw new InputError(`the package has more than ${Limits.packageFiles} files`);
    const isChart = isChartFile(path);
    const limit = isChart ? 'chartBytes' : 'packageBytes';
    if ((this.#bytes[limit] += bytes) <= Limits[limit]) return;
    const subject = isChart ? "the package's charts are" : 'the package is';
    throw new InputError(`${subject} larger than ${Limits[limit] / 2 ** 20} MiB`);
  }
}

export function checkFilesSize(files: PackageFiles): void {
  const size = new PackageSize();
  for (const [path, text] of Object.entries(files)) size.add(path, Buffer.byteLength(text));
}

export function digestOf(files: PackageFiles): string {
  return createHash('sha256').update(canonicalJson(files)).digest('hex');
}

/** Returns the folder in which a child package is embedded. Stored packages depend on this, so it must not change. */
export function embeddedFolder(reference: string): string {
  return `embedded/${createHash('sha256').update(reference).digest('hex').slice(0, 12)}/`;
}

export function embeddedFiles(files: PackageFiles, reference: string): PackageFiles | undefined {
  const folder = embeddedFolder(reference);
  const entries = Object.entries(files).filter(([path]) => path.startsWith(folder));
  return entries.length > 0
    ? Object.fromEntries(entries.map(([path, text]) => [path.slice(folder.length), text]))
    : undefined;
}

/** Returns the file with the ending `.yaml` or `.yml`, whichever exists. */
export function findYamlFile(
  files: PackageFiles,
  stem: 'operator' | 'params',
): { name: string; text: string } | undefined {
  const [name, duplicate] = [`${stem}.yaml`, `${stem}.yml`].filter((path) => Object.hasOwn(files, path));
  if (duplicate) throw new InputError(`the package has both ${name} and ${duplicate}: remove one`);
  return name === undefined ? undefined : { name, text: files[name] ?? '' };
}
