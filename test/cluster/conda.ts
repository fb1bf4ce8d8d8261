import { rm } from 'node:fs/promises';
import { findProgram, run } from './command.ts';

export const condaClient = ['micromamba', 'mamba', 'conda'].map(findProgram).find(Boolean);

export async function installConda(packages: string[], prefix: string) {
  if (!condaClient) throw new Error(`${packages.join(', ')} come from conda-forge: install micromamba`);
  // The clients refuse a folder that they did not make.
  await rm(prefix, { recursive: true, force: true });
  const channel = ['--override-channels', '-c', 'conda-forge'];
  await run([condaClient, 'create', '-y', '-p', prefix, ...channel, ...packages]);
}
