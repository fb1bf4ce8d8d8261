// Runs one package test from start to end, in its own namespace if it needs a cluster.
import { API_VERSION } from '../../api/labels.ts';
import { createAccount, DEFAULT_ACCOUNT } from '../../executor/service-account.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { onAbort } from '../../util/abort.ts';
import { LONGEST_TIMER, parseDuration } from '../../util/duration.ts';
import { messageOf } from '../../util/errors.ts';
import { ClusterSteps, type ClusterTestOptions } from './cluster/cluster-steps.ts';
import { hasController, needsController, NO_CONTROLLER } from './cluster/controller.ts';
import { renderStep } from './render-step.ts';
import { runStep, type StepContext, type Take } from './run-step.ts';
import type { Subject } from './step-result.ts';
import { needsCluster, type TestCase } from './test-files.ts';
import { createTestNamespace, newNamespaceName, removeTestNamespace } from './cluster/test-namespace.ts';

/** The options of `runTest`. */
export interface TestOptions extends ClusterTestOptions {
  /** Without it, a test that needs a cluster is skipped. */
  connect?(namespace: string): Promise<Cluster>;
  /** Leave the namespace of a test that fails. */
  keep?: boolean;
}

/** The outcome of one test. */
export interface TestResult {
  file: string;
  name: string;
  state: 'PASSED' | 'FAILED' | 'SKIPPED';
  message?: string;
  seconds: number;
}

const DEFAULT_TIMEOUT = '15m';

async function failuresOf(context: StepContext): Promise<string[]> {
  for (const [index, step] of context.test.steps.entries()) {
    const failures = await runStep(step, index, context);
    if (failures.length > 0) return failures;
  }
  return [];
}

async function inNamespace(
  test: TestCase,
  subject: Subject,
  cluster: Cluster,
  options: TestOptions,
): Promise<string[]> {
  const { namespace } = cluster;
  const { timeout = DEFAULT_TIMEOUT } = test;
  // Missing CRDs are not the test's fault, so this error ends the command.
  await cluster.list({ apiVersion: API_VERSION, kind: 'Instance', namespace });
  const local = !needsController(test, subject.package);
  if (!local && !(await hasController(cluster))) return [`${test.locate([])}: ${NO_CONTROLLER}`];
  await createTestNamespace(cluster, test.namespaceLabels);
  options.onNote(`${test.name}: running in namespace ${namespace}`);
  const stop = new AbortController();
  const expire = (): void => stop.abort(new Error(`the test's ${timeout} ran out`));
  const timer = setTimeout(expire, Math.min(parseDuration(timeout) ?? 0, LONGEST_TIMER));
  const interrupt = (): void => stop.abort(new Error('interrupted'));
  const stopListening = onAbort([options.signal], interrupt);
  if (options.signal.aborted) interrupt();
  const { signal } = stop;
  const steps = new ClusterSteps(cluster, subject, { ...options, local, signal });
  const take: Take = (step, values, stepSignal) =>
    step.render ? renderStep(subject.package, step.render, values) : steps.take(step, values, stepSignal);
  const prepared = local ? Promise.resolve() : createAccount(cluster, namespace, DEFAULT_ACCOUNT);
  const failures = await prepared.then(
    () => failuresOf({ ...options, test, take, signal }),
    (error: unknown) => [messageOf(error)],
  );
  stop.abort(new Error('the test has ended'));
  await steps.stopped();
  clearTimeout(timer);
  stopListening();
  if (options.keep && failures.length > 0 && !options.signal.aborted)
    return [...failures, `namespace ${namespace} was kept`];
  if (options.signal.aborted) options.onNote(`removing namespace ${namespace}`);
  const left = await removeTestNamespace(cluster);
  return [...failures, ...left.map((problem) => `while removing namespace ${namespace}: ${problem}`)];
}

/** Throws only if the cluster cannot be used at all. */
export async function runTest(test: TestCase, subject: Subject, options: TestOptions): Promise<TestResult> {
  const { file, name } = test;
  const started = performance.now();
  const cluster =
    needsCluster(test) && !options.signal.aborted ? await options.connect?.(newNamespaceName()) : undefined;
  if (options.signal.aborted || (needsCluster(test) && !cluster)) {
    const message = options.signal.aborted ? 'interrupted' : 'needs a cluster';
    return { file, name, state: 'SKIPPED', message, seconds: 0 };
  }
  const failures = cluster
    ? await inNamespace(test, subject, cluster, options).finally(() => cluster.close())
    : await failuresOf({
        ...options,
        test,
        take: ({ render = {} }, values) => renderStep(subject.package, render, values),
      });
  const seconds = Math.round(performance.now() - started) / 1000;
  return failures.length > 0
    ? { file, name, state: 'FAILED', message: failures.join('\n'), seconds }
    : { file, name, state: 'PASSED', seconds };
}
