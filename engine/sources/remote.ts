// Fetches the archive at a URL or in a registry, which holds a package or a chart.
import { InputError } from '../util/errors.ts';
import { DeniedError } from './http.ts';

async function pullWithHelm(chart: string): Promise<Buffer> {
  return (await import('./charts/pull.ts')).pullChart({ chart });
}

async function fetchDirectly(reference: string): Promise<Buffer> {
  if (!reference.startsWith('oci://')) return (await import('./archive/download.ts')).download(reference);
  const archive = await (await import('./oci/artifact.ts')).pull(reference);
  return archive === 'chart' ? pullWithHelm(reference) : archive;
}

/** If the server denies us, it may be a chart for which only Helm has the login. */
export async function fetchArchive(reference: string): Promise<Buffer> {
  try {
    return await fetchDirectly(reference);
  } catch (error) {
    // A password or a signed query must not reach an argument list.
    if (!(error instanceof DeniedError) || /\/\/[^/]*@|\?/.test(reference)) throw error;
    const archive = await pullWithHelm(reference.replace(/#.*/s, '')).catch((other: unknown) =>
      Promise.reject(other instanceof InputError ? error : other),
    );
    if (reference.startsWith('oci://')) return archive;
    return (await import('./archive/download.ts')).verified(archive, reference);
  }
}
