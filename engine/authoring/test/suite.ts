// Loads a package together with its tests.
import type { ConnectionFlags } from '../../kube/config/kubeconfig.ts';
import { connectCluster } from '../../operations/connect-cluster.ts';
import { readGivenValues } from '../../package/parameters/given-values.ts';
import { loadPackage } from '../../sources/load.ts';
import { findSource } from '../../sources/locate.ts';
import { shownReference } from '../../sources/reference.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { toJunit } from './junit.ts';
import { runTest, type TestOptions, type TestResult } from './run-test.ts';
import { needsCluster, readTests } from './test-files.ts';

/** One test that is ready to run. */
export interface SuiteTest {
  file: string;
  name: string;
  needsCluster: boolean;
  /** Without `connection`, a test that needs a cluster is skipped. */
  run(options: Omit<TestOptions, 'connect'>, connection?: ConnectionFlags): Promise<TestResult>;
}

/** The tests of one package. */
export interface Suite {
  tests: SuiteTest[];
  readParameters(given: { assignments: string[]; files: string[] }): Promise<JsonObject>;
  toJunit(results: TestResult[]): string;
}

export async function loadSuite(reference: string): Promise<Suite> {
  const { folder } = findSource(reference, '.');
  if (folder === undefined)
    throw new InputError(`${shownReference(reference)} holds no tests: give the package's folder`);
  const pkg = await loadPackage(reference);
  const tests = (await readTests(folder)).map((test): SuiteTest => ({
    file: test.file,
    name: test.name,
    needsCluster: needsCluster(test),
    run: (options, connection) =>
      runTest(
        test,
        { package: pkg, folder },
        {
          ...options,
          connect: connection && ((namespace) => connectCluster({ ...connection, namespace })),
        },
      ),
  }));
  return {
    tests,
    readParameters: (given) => readGivenValues(pkg.parameters, given),
    toJunit: (results) => toJunit(pkg.operator.name, results),
  };
}
