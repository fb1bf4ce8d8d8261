// Reads tests/*.yaml, and refuses invalid tests before any test runs.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ObjectAssertion, PackageTest, TestFile, TestStep } from '../../../schemas/generated/test.ts';
import validate from '../../../schemas/generated/test-validator.cjs';
import { Findings } from '../../package/findings.ts';
import type { Parameter } from '../../package/package.ts';
import { refuseChangedSpelling, valuesAsSpelt } from '../../package/parameters/given-values.ts';
import { checkSchema } from '../../package/schema-check.ts';
import { readTextFile, unreadable } from '../../package/text-file.ts';
import { compileCel } from '../../template/cel/program.ts';
import type { Path } from '../../template/data.ts';
import { positionOf } from '../../template/source.ts';
import { readYamlDocuments, type YamlDocument } from '../../template/yaml/read.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';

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

type Complain = (path: Path, message: string) => void;

const ACTIONS = [
  'render',
  'install',
  'update',
  'upgrade',
  'rollback',
  'trigger',
  'uninstall',
  'apply',
] as const;

export function actionsOf(step: TestStep): (typeof ACTIONS)[number][] {
  return ACTIONS.filter((action) => step[action] !== undefined);
}

export function needsCluster({ steps }: PackageTest): boolean {
  return steps.some(({ render }) => !render);
}

function checkAssertion(assertion: string | ObjectAssertion, complain: (message: string) => void): void {
  const { that, absent } = typeof assertion === 'string' ? { that: assertion, absent: false } : assertion;
  if (that === undefined) return;
  if (absent) complain('an assertion takes either that or absent');
  try {
    compileCel(that);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    complain(error.message);
  }
}

function checkExpectation({ expect, render, apply }: TestStep, hasAction: boolean): string | undefined {
  if (!expect) return undefined;
  if (!hasAction || apply) return 'expect needs a step that renders or runs a plan';
  if (render && (expect.state === 'FAILED' || expect.plans))
    return 'render runs no plan: expect an error or REFUSED';
  return expect.state === 'COMPLETE' && expect.error ? 'a step that is COMPLETE has no error' : undefined;
}

function checkStep(step: TestStep, complain: Complain): void {
  const actions = actionsOf(step);
  if (actions.length > 1) complain([], `a step has one action, not ${actions.join(' and ')}`);
  if (actions.length === 0 && !step.assert)
    complain([], `a step needs assert or one of: ${ACTIONS.join(', ')}`);
  const problem = checkExpectation(step, actions.length > 0);
  if (problem) complain(['expect'], problem);
  for (const [index, assertion] of (step.assert ?? []).entries())
    checkAssertion(assertion, (message) => complain(['assert', index], message));
}

function casesIn(document: YamlDocument, file: string, findings: Findings): TestCase[] {
  if (!checkSchema(document, validate, findings)) return [];
  const { tests } = document.value as unknown as TestFile;
  return tests.map((test, index) => {
    const complain: Complain = (path, message) =>
      findings.error('test', document.place(['tests', index, ...path]), message);
    if (tests.findIndex(({ name }) => name === test.name) < index)
      complain(['name'], `there is already a test named ${test.name}`);
    for (const [at, step] of test.steps.entries())
      checkStep(step, (path, message) => complain(['steps', at, ...path], message));
    for (const [at, { render }] of test.steps.entries())
      if (render?.outputs)
        refuseChangedSpelling(document, ['tests', index, 'steps', at, 'render', 'outputs']);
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
