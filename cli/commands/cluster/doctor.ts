// The command that checks the connection, the CRDs, the controller and permissions.
import type { Command } from 'commander';
import { runDoctor } from '../../../engine/entry-points/inspect.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { Exit } from '../../exit.ts';
import {
  examples,
  nameOption,
  outputOption,
  type OutputOptions,
  PACKAGE_HELP,
} from '../../options/options.ts';
import { addValueOptions } from '../../options/values.ts';
import { printData } from '../../output/data.ts';
import { findingLines } from '../../output/doctor-findings.ts';
import { printLines } from '../../output/line.ts';
import { accountOption, requestOf, type SpecOptions } from '../instance/change-spec.ts';

interface DoctorOptions extends SpecOptions, OutputOptions {
  instance?: string;
  local?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[package]', `also check what this needs: ${PACKAGE_HELP}`)
    .addOption(
      nameOption(
        '--instance <name>',
        'also check what this Instance needs; with a package, the name it would get',
      ),
    );
  addValueOptions(command)
    .addOption(accountOption())
    .option('--local', "check your own permissions, even if a controller would act as the Instance's account")
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan doctor',
        'kplan doctor zookeeper -n shop',
        'kplan doctor --instance zookeeper-instance',
      ),
    )
    .action(doctor);
}

async function doctor(reference: string | undefined, options: DoctorOptions): Promise<void> {
  const { instance, local, parameter, parameterFile, valueFrom } = options;
  if (reference === undefined && (parameter ?? parameterFile ?? valueFrom))
    throw new InputError('parameters go with a package: name one');
  const findings = await runDoctor(options, { ...requestOf(options), package: reference, instance, local });
  if (options.output) await printData({ findings }, options.output);
  else printLines(findingLines(findings));
  const problem = findings.find(({ severity }) => severity === 'error');
  if (problem) process.exitCode = ['connection', 'crds'].includes(problem.check) ? Exit.cluster : Exit.failed;
}
