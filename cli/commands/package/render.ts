// The command that prints the objects that a plan would apply, and the specs of its tasks.
import type { Command } from 'commander';
import { renderPackage } from '../../../engine/entry-points/authoring.ts';
import { toYaml } from '../../../engine/entry-points/yaml.ts';
import {
  addChartOptions,
  addChartValueOptions,
  chartChoice,
  type ChartOptions,
  type ChartValueOptions,
  givenChartValues,
} from '../../options/charts.ts';
import {
  addParameterOptions,
  type ClusterOptions,
  examples,
  givenParameters,
  outputOption,
  type OutputOptions,
  PACKAGE_HELP,
  type ParameterOptions,
} from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { print } from '../../output/print.ts';

interface RenderOptions
  extends ClusterOptions, OutputOptions, ParameterOptions, ChartOptions, ChartValueOptions {
  plan: string;
  instance?: string;
  outputs?: string;
  state?: string;
}

export function define(command: Command): void {
  addChartValueOptions(addChartOptions(addParameterOptions(command)))
    .argument('<package>', PACKAGE_HELP)
    .option('--plan <name>', 'the plan whose objects and tasks to print', 'deploy')
    .option('--instance <name>', "the Instance's name (default: <operator>-instance)")
    .option('--outputs <file>', "tasks' outputs to render with, as YAML: {TASK: {KEY: value}}")
    .option('--state <file>', "the Instance's state to render with, as YAML: {KEY: value}")
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan package render ./web -p REPLICAS=5',
        'kplan package render zookeeper --plan validation -o json',
      ),
    )
    .action(render);
}

async function render(reference: string, options: RenderOptions): Promise<void> {
  const { plan, instance: name, namespace, outputs: outputsFile, state: stateFile } = options;
  const request = {
    plan,
    ...givenParameters(options),
    chartValues: givenChartValues(options),
    choice: chartChoice(options),
    outputsFile,
    stateFile,
    instance: { name, namespace },
  };
  const { objects, tasks } = await renderPackage(reference, request);
  if (options.output === 'json') {
    const items = objects.map(({ object }) => object);
    return printData({ apiVersion: 'v1', kind: 'List', items, tasks }, 'json');
  }
  const documents = objects.map(
    ({ path, object }) => `---\n# ${path.replaceAll(/\s/g, ' ')}\n${toYaml(object)}`,
  );
  // The tasks are a comment, so that kubectl still gets only objects.
  const comment = toYaml({ tasks }).trimEnd().replaceAll(/^/gm, '# ');
  print(`${documents.join('')}${comment}\n`);
}
