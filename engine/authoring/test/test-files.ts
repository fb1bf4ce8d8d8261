// Reads tests/*.yaml, and refuses invalid tests before any test runs.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { PackageTest, TestFile } from '../../../schemas/generated/test.ts';
import validate from '../../../schemas/generated/test-validator.cjs';
import { Findings } from '../../package/findings.ts';
import type { Parameter } from '../../package/package.ts';
import { refuseChangedSpelling, valuesAsSpelt } from '../../package/parameters/given-values.ts';
import { checkSchema } from '../../package/schema-check.ts';
import { readTextFile, unreadable } from '../../package/text-file.ts';
import type { Path } from '../../template/data.ts';
import { positionOf } from '../../template/source.ts';
import { readYamlDocuments, type YamlDocument } from '../../template/yaml/read.ts';
import type { JsonObject } from '../../util/json.ts';
import { checkSteps, type Complain } from './check-steps.ts';

export type * from '../../../schemas/generated/test.ts';

/** One test, with its place in a file. */
export interface TestCase extends PackageTest {
  /** Such as `tests/install.yaml`. */
  file: string;
  /** `file:line` of something in this test. */
  locate(path: Path): string;
  values: ValuesAt;
}

/** Reads the map of values at a path in the test, in the same way as a file for `-P`. */
export type ValuesAt = (path: Path, declarations: readonly Parameter[]) => JsonObject;

export function needsCluster({ steps }: PackageTest): boolean {
  return steps.some(({ render }) => !render);
}

function casesIn(document: YamlDocument, file: string, findings: Findings): TestCase[] {
  if (!checkSchema(document, validate, findings)) return [];
  const { tests } = document.value as unknown as TestFile;
  return tests.map((test, index) => {
    const complain: Complain = (path, message) =>
      findings.error('test', document.place(['tests', index, ...path]), message);
    if (tests.findIndex(({ name }) => name === test.name) < index)
      complain(['name'], `there is already a test named ${test.name}`);
    checkSteps(test, (path, message) => complain(['steps', ...path], message));
    for (const [at, { render }] of test.steps.entries())
      for (const key of ['outputs', 'state'] as const)
        if (render?.[key]) refuseChangedSpelling(document, ['tests', index, 'steps', at, 'render', key]);
    const locate = (path: Path): string =>
      `${file}:${positionOf(document.place(['tests', index, ...path])).line}`;
    const values: ValuesAt = (path, declarations) =>
      valuesAsSpelt(declarations, document, ['tests', index, ...path]);
    return { ...test, file, locate, values };
  });
}

function testFilesIn(folder: string): string[] {
  try {
    const names = existsSync(folder) ? readdirSync(folder) : [];
    return names.filter((name) => /^[^.].*\.ya?ml$/i.test(name)).sort();
  } catch (error) {
    throw unreadable(folder, error);
  }
}

export async function readTests(folder: string): Promise<TestCase[]> {
  const findings = new Findings();
  const cases: TestCase[] = [];
  for (const name of testFilesIn(join(folder, 'tests'))) {
    const file = `tests/${name}`;
    for (const document of readYamlDocuments(await readTextFile(join(folder, file)), file))
      cases.push(...casesIn(document, file, findings));
  }
  const error = findings.toError();
  if (error) throw error;
  return cases;
}
