// What the tests of the Helm task share: a package around a chart, and its commands with a real `helm`.
import { expect, type TestContext } from 'vitest';
import { ensureHelm } from '../../../cluster/programs.ts';
import { type AppSpec, testApp } from '../../../support/app.ts';
import { shopChart } from '../../../support/chart.ts';

/** A package with one Helm step, whose values are those of the parameter V. */
export function shopPackage(more: Partial<AppSpec> = {}): AppSpec {
  return {
    plans: {
      deploy: [
        {
          name: 'app',
          kind: 'Helm',
          spec: { chart: 'charts/shop', releaseName: 'shop', values: '{{params.V}}' },
        },
      ],
    },
    parameters: [{ name: 'V', type: 'map', default: {} }],
    files: shopChart({ folder: 'charts/shop/' }),
    ...more,
  };
}

/** Returns the files of a chart named `shop` with these templates and no others. */
export function chartOf(files: Record<string, string>) {
  const all = { 'Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' }, ...files };
  return Object.fromEntries(Object.entries(all).map(([name, text]) => [`charts/shop/${name}`, text]));
}

export const values = (given: object) => ['-p', `V=${JSON.stringify(given)}`];

export async function chartApp(context: TestContext, spec: AppSpec, major: 3 | 4 = 4) {
  const [app, helm] = await Promise.all([testApp(context, spec), ensureHelm(major)]);
  const options = { env: { KPLAN_HELM: helm } };
  const start = (words: string, ...more: string[]) => app.ns.start(app.argsOf(words, more), options);
  const exits = async (code: number, words: string, ...more: string[]) => {
    const result = await start(words, ...more).done;
    expect(result.code, result.output).toBe(code);
    return result.output;
  };
  return {
    ...app,
    options,
    start,
    exits,
    ok: (words: string, ...more: string[]) => exits(0, words, ...more),
    uid: async (kind: string, name: string) => (await app.ns.get(kind, name))?.metadata.uid,
    /** The Jobs and Pods of the latest run, each with its result. */
    lastJobs: async () =>
      ((await app.runs()).at(-1).status.jobs ?? []).map(({ name, result }) => `${name} ${result}`),
  };
}
