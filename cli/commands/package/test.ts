// The command that runs a package's tests.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Command, Option } from 'commander';
import { loadSuite, type SuiteTest, type TestResult } from '../../../engine/entry-points/authoring.ts';
import { InputError, messageOf } from '../../../engine/util/errors.ts';
import { Exit } from '../../exit.ts';
import { interruption } from '../../interruption.ts';
import {
  addParameterOptions,
  clusterDomainOption,
  type ClusterOptions,
  examples,
  givenParameters,
  outputOption,
  type OutputOptions,
  type ParameterOptions,
} from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { type Line, printLines, styled } from '../../output/line.ts';
import { openProgress } from '../../output/progress.ts';
import { remarkStream } from '../run-and-report.ts';

interface Options extends ClusterOptions, OutputOptions, ParameterOptions {
  filter?: string;
  junit?: string;
  keep?: boolean;
  verbose?: boolean;
  clusterDomain?: string;
}

const NAME_A_CLUSTER = 'name one with --context or --kubeconfig';
const STYLES = { PASSED: 'green', FAILED: 'red', SKIPPED: 'yellow' } as const;

export function define(command: Command): void {
  addParameterOptions(command)
    .argument('<package>', "a folder or a shipped operator's name")
    .option('--filter <text>', 'run only the tests whose file or name contains this')
    .option('--junit <file>', 'also write the results there, as JUnit XML')
    .option('--keep', 'keep the namespace of a test that fails')
    .option('--verbose', 'show the progress of each run')
    .option('--context <name>', 'the kubeconfig context to run cluster tests in')
    .option('--kubeconfig <file>', 'the kubeconfig file to run cluster tests with')
    .addOption(new Option('-n, --namespace <name>', 'unused: each test makes its own').hideHelp())
    .addOption(clusterDomainOption())
    .addOption(outputOption())
    .addHelpText(
      'after',
      `\nTests that need a cluster are skipped unless you ${NAME_A_CLUSTER}.\n-p and -P apply to their install steps.\n${examples(
        'kplan package test ./web',
        'kplan package test ./web --context kind-kind --junit results.xml',
      )}`,
    )
    .action(test);
}

function namesCluster({ context, kubeconfig }: Options): boolean {
  return Boolean(context || kubeconfig);
}

/** Running nothing must not look like success. */
function choose(all: SuiteTest[], reference: string, options: Options): SuiteTest[] {
  const { filter = '' } = options;
  if (all.length === 0) throw new InputError(`${reference} has no tests: they go in tests/*.yaml`);
  const chosen = all.filter(({ file, name }) => file.includes(filter) || name.includes(filter));
  if (chosen.length === 0) throw new InputError(`no test's file or name contains "${filter}"`);
  if (!namesCluster(options) && chosen.every(({ needsCluster }) => needsCluster))
    throw new InputError(`these tests need a cluster: ${NAME_A_CLUSTER}`);
  return chosen;
}

function draw({ file, name, state, message = '', seconds }: TestResult): Line[] {
  const note = state === 'SKIPPED' ? message : `${seconds.toFixed(1)}s`;
  const details = state === 'FAILED' ? message.split('\n').map((line) => [`         ${line}`]) : [];
  return [[styled(STYLES[state], state.padEnd(9)), `${file}: ${name}  `, styled('dim', note)], ...details];
}

async function test(reference: string, options: Options): Promise<void> {
  const suite = await loadSuite(reference);
  const tests = choose(suite.tests, reference, options);
  const parameters = await suite.readParameters(givenParameters(options));
  const progress = await openProgress(remarkStream(options), Date.now);
  const settings: Parameters<SuiteTest['run']>[0] = {
    parameters,
    keep: options.keep,
    clusterDomain: options.clusterDomain,
    signal: interruption(),
    onRun: options.verbose ? (run) => progress.update(run) : undefined,
    onNote: (note) => progress.note([[styled('dim', note)]]),
  };
  const results: TestResult[] = [];
  try {
    for (const each of tests) {
      const result = await each.run(settings, namesCluster(options) ? options : undefined);
      results.push(result);
      progress.note(draw(result));
    }
  } finally {
    progress.close();
  }
  await report(results, () => suite.toJunit(results), options);
  if (settings.signal.aborted) process.exitCode = Exit.unfinished;
}

async function report(results: TestResult[], junit: () => string, options: Options): Promise<void> {
  const [passed, failed, skipped] = Object.keys(STYLES).map(
    (wanted) => results.filter(({ state }) => state === wanted).length,
  );
  const hint = skipped && !namesCluster(options) ? ` because they need a cluster: ${NAME_A_CLUSTER}` : '';
  printLines([[`${passed} passed, ${failed} failed, ${skipped} skipped${hint}`]], remarkStream(options));
  if (options.output) await printData({ passed, failed, skipped, tests: results }, options.output);
  if (failed) process.exitCode = Exit.failed;
  if (options.junit === undefined) return;
  try {
    await mkdir(dirname(options.junit), { recursive: true });
    await writeFile(options.junit, junit());
  } catch (error) {
    throw new InputError(`cannot write ${options.junit}: ${messageOf(error)}`);
  }
}
