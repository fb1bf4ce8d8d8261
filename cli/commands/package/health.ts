// Judges objects from files as a run would, so that authors can try their health rules with no cluster.
import type { Command } from 'commander';
import type { KubeObject } from '../../../engine/api/kube-object.ts';
import { objectsInText } from '../../../engine/authoring/health/objects-in-text.ts';
import { judgeOffline } from '../../../engine/authoring/health/offline.ts';
import type { PackageRules } from '../../../engine/health/package-rule.ts';
import { readTextFile } from '../../../engine/package/text-file.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { Exit } from '../../exit.ts';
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

interface HealthOptions extends ClusterOptions, OutputOptions, ParameterOptions {
  package?: string;
}

export function define(command: Command): void {
  command
    .argument('<file...>', 'objects as YAML, JSON or JSON lines; - is standard input')
    .option('--package <package>', `also use the health rules of this package: ${PACKAGE_HELP}`);
  addParameterOptions(command)
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan health database.yaml --package ./db -p REPLICAS=5',
        'kubectl get certificates -o json | kplan health - -o json',
      ),
    )
    .action(health);
}

async function health(files: string[], options: HealthOptions): Promise<void> {
  const rules = await rulesOf(options);
  const items = judgeOffline(await readObjects(files), rules);
  if (options.output) await printData({ items }, options.output);
  else {
    const lines = items.map(({ kind, name, verdict, reason }) => {
      return `${verdict.padEnd('unproven'.length)}  ${kind} ${name}: ${reason.replaceAll(/\s*\n\s*/g, ' ')}`;
    });
    print(lines.join('\n'));
  }
  if (items.some(({ verdict }) => verdict !== 'healthy')) process.exitCode = Exit.failed;
}

async function readObjects(files: string[]): Promise<KubeObject[]> {
  const found: KubeObject[][] = [];
  for (const file of files) {
    const source = file === '-' ? 'standard input' : file;
    found.push(objectsInText(await readTextFile(file), source));
  }
  const objects = found.flat();
  // A pipe from a command that failed is empty, and must not pass for healthy.
  if (objects.length === 0) throw new InputError('there is no object in the input');
  return objects;
}

async function rulesOf(options: HealthOptions): Promise<PackageRules | undefined> {
  if (options.package === undefined) {
    if (options.parameter ?? options.parameterFile) throw new InputError('-p and -P need --package');
    return undefined;
  }
  const { offlineRules } = await import('../../../engine/authoring/health/offline-rules.ts');
  return offlineRules(options.package, givenParameters(options), options.namespace);
}
