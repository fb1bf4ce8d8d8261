// Writes a package around a Helm chart, to which its users can add plans.
import type { ChartChoice } from '../api/charts.ts';
import { withoutIgnored } from '../sources/charts/entries.ts';
import { filesAround, operatorNameOf, wrappedReference } from '../sources/charts/wrap.ts';
import { findSource } from '../sources/locate.ts';
import { shownReference } from '../sources/reference.ts';
import { requireEmpty, writeFiles } from '../sources/write-folder.ts';
import { InputError } from '../util/errors.ts';

/** What `import-helm` has written. */
export interface ImportedChart {
  out: string;
  /** The operator's name, which an Instance of the bare chart has too. */
  name: string;
  /** The chart's folder in the package. */
  chart: string;
}

export async function importHelm(
  reference: string,
  out: string,
  choice: ChartChoice,
): Promise<ImportedChart> {
  await requireEmpty(out);
  const found = await findSource(reference, '.', choice).bareChart?.();
  if (!found) throw new InputError(`${shownReference(reference)} is a kplan package, not a Helm chart`);
  const name = operatorNameOf(found.metadata);
  const { chart } = wrappedReference(name);
  const entries = new Map(Object.entries(found.files).map(([path, content]) => [path, Buffer.from(content)]));
  // The rules have been applied. Applied again, they could match files of the subcharts, which were packed then.
  if (withoutIgnored(entries, reference).size < entries.size) entries.delete('.helmignore');
  const chartFiles = [...entries].map(([path, bytes]) => [`${chart}/${path}`, bytes] as const);
  await writeFiles(out, { ...filesAround(found.metadata), ...Object.fromEntries(chartFiles) });
  return { out, name, chart };
}
