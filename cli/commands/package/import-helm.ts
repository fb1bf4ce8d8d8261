// The command that writes a package around a Helm chart.
import { join } from 'node:path';
import type { Command } from 'commander';
import { importHelm } from '../../../engine/entry-points/authoring.ts';
import { addChartOptions, chartChoice, type ChartOptions } from '../../options/charts.ts';
import { examples, outputOption, type OutputOptions } from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { print } from '../../output/print.ts';

export function define(command: Command): void {
  addChartOptions(command)
    .argument('<chart>', 'a folder, .tgz, URL, oci:// reference or REPOSITORY/NAME')
    .requiredOption('--out <dir>', 'where to write the package: a new or empty folder')
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan package import-helm ./charts/shop --out shop',
        'kplan package import-helm bitnami/redis --version 20.1.0 --out redis',
      ),
    )
    .action(async (reference: string, options: ChartOptions & OutputOptions & { out: string }) => {
      const imported = await importHelm(reference, options.out, chartChoice(options));
      if (options.output) return printData(imported, options.output);
      const { out, chart } = imported;
      print(
        `Wrote ${join(out, '/')}, with the chart in ${chart}/. Add plans to ${join(out, 'operator.yaml')}.\n` +
          `An Instance of the chart moves to it, and keeps its values, with: kplan upgrade ${out} --instance NAME`,
      );
    });
}
