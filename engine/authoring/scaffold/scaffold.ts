// Writes a new package for `kplan package new`, and refreshes the editor schemas of an existing one.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import operator from '../../../schemas/operator.json' with { type: 'json' };
import params from '../../../schemas/params.json' with { type: 'json' };
import test from '../../../schemas/test.json' with { type: 'json' };
import { parsePackage } from '../../package/parse.ts';
import { OPERATOR_FILES } from '../../package/package-files.ts';
import { requireEmpty, writeFiles } from '../../sources/write-folder.ts';
import { InputError } from '../../util/errors.ts';
import { markdownTable, withTable } from '../listing/markdown.ts';
import { tables } from '../listing/tables.ts';
import { SCHEMA_FOLDER, starterFiles } from './starter-files.ts';

const LONGEST_NAME = operator.properties.name.maxLength;

/** The package gets copies of the schemas, so that an editor finds them in any checkout, with no network. */
function schemaFiles(): Record<string, string> {
  const schemas = Object.entries({ operator, params, test });
  return Object.fromEntries(
    schemas.map(([name, schema]) => [
      `${SCHEMA_FOLDER}/${name}.json`,
      `${JSON.stringify(schema, null, 2)}\n`,
    ]),
  );
}

export async function writeNewPackage(folder: string, name: string): Promise<void> {
  // It becomes a Service's name, which is stricter than an operator's.
  if (!/^[a-z]([-a-z\d]*[a-z\d])?$/.test(name) || name.length > LONGEST_NAME) {
    throw new InputError(
      `${JSON.stringify(name)} cannot name a package: give --name with at most ${LONGEST_NAME} lower-case letters, digits and dashes, a letter first`,
    );
  }
  await requireEmpty(folder);
  const files = starterFiles(name);
  const table = markdownTable(tables.parameters(parsePackage(files)));
  const readme = withTable({ name: 'README.md', text: files['README.md'] }, 'parameters', table);
  await writeFiles(folder, { ...files, 'README.md': readme, ...schemaFiles() });
}

/** Gives a package that exists the schemas of this release. */
export async function refreshSchemas(folder: string): Promise<void> {
  if (!OPERATOR_FILES.some((name) => existsSync(join(folder, name))))
    throw new InputError(`${folder} is not a package: it has no operator.yaml`);
  const files = schemaFiles();
  // What cannot be removed is reported when it cannot be written.
  await Promise.allSettled(Object.keys(files).map((path) => rm(join(folder, path))));
  await writeFiles(folder, files);
}
