// The command that publishes a package to an OCI registry.
import type { Command } from 'commander';
import { pushPackage } from '../../../engine/entry-points/authoring.ts';
import { addChartOptions, chartChoice, type ChartOptions } from '../../options/charts.ts';
import { examples, outputOption, type OutputOptions, PACKAGE_HELP } from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { print } from '../../output/print.ts';

export function define(command: Command): void {
  addChartOptions(command)
    .argument('<package>', PACKAGE_HELP)
    .argument('<target>', 'oci://HOST/REPOSITORY[:TAG]; the tag defaults to operatorVersion')
    .option('--force', 'overwrite the tag if it exists')
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan package push ./web oci://registry.example.com/team/web',
        'kplan package push web-1.0.0.tgz oci://localhost:5000/web:latest --force',
      ),
    )
    .action(
      async (
        reference: string,
        target: string,
        options: ChartOptions & OutputOptions & { force?: boolean },
      ) => {
        const { force, output } = options;
        const result = await pushPackage(reference, target, { force, ...chartChoice(options) });
        if (output) await printData(result, output);
        else print(`${result.pushed ? 'Pushed' : 'Already there:'} ${result.reference}`);
      },
    );
}
