// The command that prints the objects that a plan would apply.
import type { Command } from 'commander';
import { renderPackage } from '../../../engine/entry-points/authoring.ts';
import { toYaml } from '../../../engine/entry-points/yaml.ts';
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
import { printList } from '../../output/data.ts';
import { print } from '../../output/print.ts';

interface RenderOptions extends ClusterOptions, OutputOptions, ParameterOptions {
  plan: string;
  instance?: string;
  outputs?: string;
}

export function define(command: Command): void {
  addParameterOptions(command)
    .argument('<package>', PACKAGE_HELP)
    .option('--plan <name>', 'the plan whose objects to print', 'deploy')
    .option('--instance <name>', "the Instance's name (default: <operator>-instance)")
    .option('--outputs <file>', "tasks' outputs to render with, as YAML: {TASK: {KEY: value}}")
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
  const { plan, instance: name, namespace, outputs: outputsFile } = options;
  const request = { plan, ...givenParameters(options), outputsFile, instance: { name, namespace } };
  const rendered = await renderPackage(reference, request);
  if (options.output === 'json') {
    return printList(
      rendered.map(({ object }) => object),
      'json',
    );
  }
  const documents = rendered.map(
    ({ path, object }) => `---\n# ${path.replaceAll(/\s/g, ' ')}\n${toYaml(object)}`,
  );
  if (documents.length > 0) print(documents.join(''));
}
