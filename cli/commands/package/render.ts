import type { Command } from 'commander';
import { offlineScope, renderPlan } from '../../../engine/package/offline-scope.ts';
import { readPreviewValues } from '../../../engine/package/parameters/preview-values.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { toYaml } from '../../../engine/template/yaml/write.ts';
import { canonicalJson } from '../../../engine/util/json.ts';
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
  const pkg = await loadPackage(reference);
  const { plan, instance: name, namespace } = options;
  const values = await readPreviewValues(pkg, {
    plan,
    ...givenParameters(options),
    outputsFile: options.outputs,
  });
  const scope = offlineScope(pkg, { ...values, plan, instance: { name, namespace } });
  const rendered = renderPlan(pkg, scope).flatMap(({ template, objects }) =>
    objects.map((object) => ({ template, object })),
  );
  // A plan may apply the same object in several steps.
  const distinct = [...new Map(rendered.map((each) => [canonicalJson(each.object), each])).values()];
  if (options.output === 'json') {
    return printList(
      distinct.map(({ object }) => object),
      'json',
    );
  }
  const documents = distinct.map(
    ({ template, object }) =>
      `---\n# ${pkg.templates.pathOf(template).replaceAll(/\s/g, ' ')}\n${toYaml(object)}`,
  );
  if (documents.length > 0) print(documents.join(''));
}
