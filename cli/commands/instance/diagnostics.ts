// The command that writes a redacted bundle for a bug report.
import { writeFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import type { Command } from 'commander';
import { packTar } from 'modern-tar';
import { collectDiagnostics, type Finding } from '../../../engine/entry-points/inspect.ts';
import { InputError, messageOf } from '../../../engine/util/errors.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { type ClusterOptions, examples, nameOption } from '../../options/options.ts';
import { findingLines } from '../../output/doctor-findings.ts';
import { paint, printLines } from '../../output/line.ts';
import { print } from '../../output/print.ts';
import { warningLine } from '../../output/run-summary.ts';

const FOLDER = 'kplan-diagnostics';

export function define(command: Command): void {
  command
    .addOption(nameOption('--instance <name>', 'include only this Instance (default: all in the namespace)'))
    .addOption(nameOption('--out <file>', `the archive to write (default: ${FOLDER}-TIME.tgz)`))
    .addHelpText('after', examples('kplan diagnostics --instance shop', 'kplan diagnostics --out report.tgz'))
    .action(diagnostics);
}

function describe(findings: Finding[]): string {
  return findingLines(findings)
    .map((line) => `${paint(line)}\n`)
    .join('');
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
  const { clusterReport, omissions, ...gathered } = await collectDiagnostics(options, {
    instance: options.instance,
    describe,
  });
  const time = new Date().toISOString();
  const about = `kplan ${manifest.version} on Node ${process.version}, ${process.platform} ${process.arch}, at ${time}`;
  const files: Record<string, string> = { 'about.txt': `${about}\n${clusterReport}`, ...gathered.files };
  if (omissions.length > 0) files['left-out.txt'] = `${omissions.join('\n')}\n`;
  const path = options.out ?? `${FOLDER}-${time.replaceAll(/[-:]|\.\d+/g, '')}.tgz`;
  await writeArchive(path, files);
  printLines(omissions.map(warningLine), process.stderr);
  print(`Wrote ${path}. The secret values that kplan knows of are redacted; read it before you share it.`);
}
