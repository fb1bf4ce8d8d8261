import { writeFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import type { Command } from 'commander';
import { packTar } from 'modern-tar';
import { customResourceDefinitions } from '../../../engine/api/crds.ts';
import type { Instance } from '../../../engine/api/kplan-objects.ts';
import { API_VERSION } from '../../../engine/api/labels.ts';
import { gatherDiagnostics } from '../../../engine/inspect/diagnostics.ts';
import { examine } from '../../../engine/inspect/doctor/doctor.ts';
import type { Cluster } from '../../../engine/kube/cluster.ts';
import { requireInstance, requirePackage } from '../../../engine/operations/lookup.ts';
import { InputError, messageOf } from '../../../engine/util/errors.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { connect } from '../../connect.ts';
import { type ClusterOptions, examples, nameOption } from '../../options/options.ts';
import { findingLines } from '../../output/doctor-findings.ts';
import { paint, printLines } from '../../output/line.ts';
import { print } from '../../output/print.ts';
import { warningLine } from '../../output/run-summary.ts';

const FOLDER = 'kplan-diagnostics';

export function define(command: Command): void {
  command
    .addOption(nameOption('--instance <name>', 'only this Instance (default: all in the namespace)'))
    .addOption(nameOption('--out <file>', `the archive to write (default: ${FOLDER}-TIME.tgz)`))
    .addHelpText('after', examples('kplan diagnostics --instance shop', 'kplan diagnostics --out report.tgz'))
    .action(diagnostics);
}

/** An Instance that is too broken to examine is the very one that needs a bundle. */
async function doctorReport(cluster: Cluster, instance?: Instance): Promise<string> {
  const target =
    instance &&
    (async () => ({ instance, package: await requirePackage(cluster, instance.spec.operatorVersion) }));
  try {
    const findings = await examine(cluster, {
      definitions: customResourceDefinitions({ selectableFields: false }),
      target,
    });
    return findingLines(findings)
      .map((line) => `${paint(line)}\n`)
      .join('');
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return `${error.message}\n`;
  }
}

async function writeArchive(path: string, files: Record<string, string>): Promise<void> {
  const entries = Object.entries(files).map(([name, text]) => {
    const body = Buffer.from(text);
    return { header: { name: `${FOLDER}/${name}`, size: body.length }, body };
  });
  const archive = gzipSync(await packTar(entries));
  try {
    await writeFile(path, archive, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === 'EEXIST';
    throw new InputError(
      `cannot write ${path}: ${exists ? 'it exists already; name another with --out' : messageOf(error)}`,
    );
  }
}

async function diagnostics(options: ClusterOptions & { instance?: string; out?: string }): Promise<void> {
  const cluster = await connect(options);
  const instances = options.instance
    ? [await requireInstance(cluster, options.instance)]
    : await cluster.list<Instance>({
        apiVersion: API_VERSION,
        kind: 'Instance',
        namespace: cluster.namespace,
      });
  const time = new Date().toISOString();
  const about = `kplan ${manifest.version} on Node ${process.version}, ${process.platform} ${process.arch}, at ${time}`;
  const files: Record<string, string> = { 'about.txt': `${about}\n${await doctorReport(cluster)}` };
  const omissions: string[] = [];
  for (const instance of instances) {
    const gathered = await gatherDiagnostics(cluster, instance);
    Object.assign(files, gathered.files, {
      [`${instance.metadata.name}/doctor.txt`]: await doctorReport(cluster, instance),
    });
    omissions.push(...gathered.omissions);
  }
  if (omissions.length > 0) files['left-out.txt'] = `${omissions.join('\n')}\n`;
  const path = options.out ?? `${FOLDER}-${time.replaceAll(/[-:]|\.\d+/g, '')}.tgz`;
  await writeArchive(path, files);
  printLines(omissions.map(warningLine), process.stderr);
  print(`Wrote ${path}. The secret values that kplan knows of are redacted; read it before you share it.`);
}
