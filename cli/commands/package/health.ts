// The command that checks the health of objects in files, so that authors can try their rules with no cluster.
import type { Command } from 'commander';
import { checkHealth } from '../../../engine/entry-points/authoring.ts';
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
  const { package: pkg, namespace } = options;
  if (pkg === undefined && (options.parameter ?? options.parameterFile))
    throw new InputError('-p and -P need --package');
  const items = await checkHealth(
    files,
    pkg === undefined ? undefined : { package: pkg, given: givenParameters(options), namespace },
  );
  if (options.output) await printData({ items }, options.output);
  else {
    const lines = items.map(({ kind, name, verdict, reason }) => {
      return `${verdict.padEnd('unproven'.length)}  ${kind} ${name}: ${reason.replaceAll(/\s*\n\s*/g, ' ')}`;
    });
    print(lines.join('\n'));
  }
  if (items.some(({ verdict }) => verdict !== 'healthy')) process.exitCode = Exit.failed;
}
