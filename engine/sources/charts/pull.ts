// Fetches a chart with `helm`, as the user would, so that their repositories, logins and plugins work.
import { execFile } from 'node:child_process';
import { mkdtemp, readdir, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Limits } from '../../api/limits.ts';
import { findHelm } from '../../helm/program.ts';
import type { ChartReference } from '../../package/charts/chart.ts';
import { InputError } from '../../util/errors.ts';
import { formatOciReference, parseOciReference } from '../oci/reference.ts';
import { originOf } from '../oci/repository.ts';

/** A repository that the user has added with `helm repo add`. */
interface Known {
  name: string;
  url: string;
}

const FETCH_MINUTES = 5;

function withoutCredentials(text: string): string {
  return text.replaceAll(/(?<=:\/\/)[^/\s]*@/g, '').replaceAll(/(:\/\/[^\s"?]*)\?[^\s"]*/g, '$1');
}

function runHelm(args: string[], action: string): Promise<string> {
  const options = { timeout: FETCH_MINUTES * 60_000, killSignal: 'SIGKILL' } as const;
  return new Promise((resolve, reject) => {
    execFile(findHelm(), args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const words = stderr.replace(/^.*?^Error: /ms, '').trim() || error.message;
      const problem = error.killed ? `helm did not finish in ${FETCH_MINUTES} minutes` : words;
      reject(new InputError(withoutCredentials(`cannot ${action}: ${problem}`)));
    }).stdin?.end();
  });
}

export async function knownRepositories(): Promise<Known[]> {
  // Helm 3 fails if there are none.
  const listed = await runHelm(['repo', 'list', '--output=json'], "list Helm's repositories").catch(
    (error: Error) => (error.message.includes('no repositories') ? '[]' : Promise.reject(error)),
  );
  return JSON.parse(listed.slice(Math.max(0, listed.indexOf('['))) || '[]') as Known[];
}

async function inRegistry(reference: string, wanted: string | undefined): Promise<string[]> {
  const { version = wanted, ...parts } = parseOciReference(reference);
  if (wanted !== undefined && version !== wanted)
    throw new InputError(`${reference} names a version already, which is not ${wanted}`);
  const isPlain = (await originOf(parts.host)).startsWith('http:');
  return [
    ...(isPlain ? ['--plain-http'] : []),
    ...(version === undefined ? [] : [`--version=${version.replace('_', '+')}`]),
    '--',
    formatOciReference(parts),
  ];
}

/** Returns the arguments of `helm pull` that name the chart. */
async function locate({ chart, repository, version }: ChartReference): Promise<string[]> {
  const url = repository?.replace(/\/+$/, '');
  const whole = url?.startsWith('oci://') ? `${url}/${chart}` : chart;
  if (whole.startsWith('oci://')) return inRegistry(whole, version);
  const flags = version === undefined ? [] : [`--version=${version}`];
  if (url === undefined) return [...flags, '--', chart];
  if (!url.includes('://')) return [...flags, '--', `${url.replace(/^(@|alias:)/, '')}/${chart}`];
  // `--repo` would not use the login of a repository that the user has added.
  const known = (await knownRepositories()).find((each) => each.url.replace(/\/+$/, '') === url);
  if (!known) return [...flags, `--repo=${url}`, '--', chart];
  await runHelm(['repo', 'update', '--', known.name], `read the index of ${url}`);
  return [...flags, '--', `${known.name}/${chart}`];
}

/** Returns the chart's archive. */
export async function pullChart(reference: ChartReference): Promise<Buffer> {
  const args = await locate(reference);
  const name = withoutCredentials(reference.chart);
  const folder = await mkdtemp(join(tmpdir(), 'kplan-chart-'));
  try {
    await runHelm(['pull', `--destination=${folder}`, ...args], `fetch the chart ${name}`);
    const [file] = await readdir(folder);
    if (file === undefined) throw new InputError(`helm pull wrote no archive of ${name}`);
    if ((await stat(join(folder, file))).size > Limits.archiveBytes)
      throw new InputError(`${name} is larger than ${Limits.archiveBytes / 2 ** 20} MiB`);
    return await readFile(join(folder, file));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
