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
export const PACKAGE_FOLDERS = ['templates', 'manifests', 'files', 'embedded'];

/** Whether a path, with forward slashes, is part of what gets installed. */
export function isPackageFile(path: string): boolean {
  const inner = path.replace(EMBEDDED, '');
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

export function checkPackageSize(count: number, bytes: number): void {
  if (count > Limits.packageFiles)
    throw new InputError(`the package has more than ${Limits.packageFiles} files`);
  if (bytes > Limits.packageBytes)
    throw new InputError(`the package is larger than ${Limits.packageBytes / 2 ** 20} MiB`);
}

export function checkFilesSize(files: PackageFiles): void {
  const texts = Object.values(files);
  checkPackageSize(
    texts.length,
    texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0),
  );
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
