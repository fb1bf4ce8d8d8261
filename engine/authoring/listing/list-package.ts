// Lists a package's parameters, plans, tasks and other parts, in each form that `kplan package list` offers.
import { readFile } from 'node:fs/promises';
import type { ChartChoice } from '../../api/charts.ts';
import { planOf } from '../../package/offline-scope.ts';
import { stepsByTask } from '../../package/outline.ts';
import type { Package } from '../../package/package.ts';
import { unreadable } from '../../package/text-file.ts';
import { loadPackage } from '../../sources/load.ts';
import { decodeText } from '../../util/decode-text.ts';
import type { Table } from './cells.ts';
import { markdownTable, withTable } from './markdown.ts';
import { mermaidOf } from './mermaid.ts';
import { argumentTable, type Subject, tables } from './tables.ts';

/** The forms of one list. */
export interface Listing {
  items(): unknown[];
  table(): Table;
  markdown(): string;
  /** Draws the chosen plan, or else the deploy plan. */
  mermaid(): string;
  /** Returns the file's text with the current table in it, or undefined if the file is up to date. */
  updatedText(file: string): Promise<string | undefined>;
}

/** Returns the package as if it had only this plan. */
function narrowed(pkg: Package, name: string): Package {
  const plan = planOf(pkg, name);
  const operator = { ...pkg.operator, plans: { [name]: plan } };
  const used = stepsByTask(operator);
  const startsIt = (entry: { plan: string }): boolean => entry.plan === name;
  return {
    ...pkg,
    parameters: plan.parameters ?? [],
    operator: {
      ...operator,
      tasks: operator.tasks.filter((task) => used.has(task)),
      triggers: operator.triggers?.filter(startsIt),
      schedules: operator.schedules?.filter(startsIt),
    },
  };
}

function itemsOf({ parameters, operator }: Package, subject: Subject): unknown[] {
  if (subject === 'parameters') return parameters;
  if (subject === 'plans') return Object.entries(operator.plans).map(([name, plan]) => ({ name, ...plan }));
  if (subject !== 'variables') return operator[subject] ?? [];
  return Object.entries(operator.variables ?? {}).map(([name, value]) => ({ name, value }));
}

export async function listPackage(
  reference: string,
  subject: Subject,
  plan?: string,
  choice?: ChartChoice,
): Promise<Listing> {
  const whole = await loadPackage(reference, '.', choice);
  const pkg = plan === undefined ? whole : narrowed(whole, plan);
  const table = (): Table =>
    subject === 'parameters' && plan ? argumentTable(planOf(pkg, plan)) : tables[subject](pkg);
  return {
    items: () => itemsOf(pkg, subject),
    table,
    markdown: () => markdownTable(table()),
    mermaid: () => mermaidOf(whole, plan ?? 'deploy'),
    async updatedText(name) {
      const bytes = await readFile(name).catch((error: unknown) => Promise.reject(unreadable(name, error)));
      const text = decodeText(bytes, name);
      const updated = withTable({ name, text }, subject, markdownTable(table()));
      return updated === text ? undefined : updated;
    },
  };
}
