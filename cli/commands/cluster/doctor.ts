import type { Command } from 'commander';
import { customResourceDefinitions } from '../../../engine/api/crds.ts';
import { examine, type DoctorTarget } from '../../../engine/inspect/doctor/doctor.ts';
import type { Cluster } from '../../../engine/kube/cluster.ts';
import { draftInstall } from '../../../engine/operations/change.ts';
import { requireInstance, requirePackage } from '../../../engine/operations/lookup.ts';
import type { Package } from '../../../engine/package/package.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { connect } from '../../connect.ts';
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

async function installed(cluster: Cluster, name: string, serviceAccount?: string): Promise<DoctorTarget> {
  const stored = await requireInstance(cluster, name);
  const spec = { ...stored.spec, serviceAccountName: serviceAccount ?? stored.spec.serviceAccountName };
  return { instance: { ...stored, spec }, package: await requirePackage(cluster, spec.operatorVersion) };
}

function patientOf(
  cluster: Cluster,
  pkg: Package | undefined,
  options: DoctorOptions,
): (() => Promise<DoctorTarget>) | undefined {
  const { instance, parameter, parameterFile, valueFrom } = options;
  if (pkg) return () => draftInstall(pkg, cluster.namespace, { ...requestOf(options), instance });
  if (parameter ?? parameterFile ?? valueFrom) throw new InputError('parameters go with a package: name one');
  return instance === undefined ? undefined : () => installed(cluster, instance, options.serviceAccount);
}

async function doctor(reference: string | undefined, options: DoctorOptions): Promise<void> {
  const pkg = reference === undefined ? undefined : await loadPackage(reference);
  const cluster = await connect(options);
  const findings = await examine(cluster, {
    definitions: customResourceDefinitions({ selectableFields: false }),
    target: patientOf(cluster, pkg, options),
    local: options.local,
  });
  if (options.output) await printData({ findings }, options.output);
  else printLines(findingLines(findings));
  const problem = findings.find(({ severity }) => severity === 'error');
  if (problem) process.exitCode = ['connection', 'crds'].includes(problem.check) ? Exit.cluster : Exit.failed;
}
