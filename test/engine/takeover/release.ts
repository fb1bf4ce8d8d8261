// A namespace in which real Helm and kplan both work on the release `shop`.
import { expect, type TestContext } from 'vitest';
import { shopChart } from '../../support/chart.ts';
import { testNamespace } from '../../support/namespace.ts';
import { writePackage } from '../../support/package-folder.ts';
import { privateHelm } from '../sources/charts/charts.ts';

export async function shopRelease(context: TestContext, major: 3 | 4, files: Record<string, string> = {}) {
  const ns = await testNamespace(context);
  const { env, helm, start } = await privateHelm(major, {
    KUBECONFIG: ns.kubeconfig,
    HELM_NAMESPACE: ns.name,
  });
  const startKplan = (args: string[], more = {}) =>
    ns.start(args[0] === 'package' ? args : [...args, '--instance', 'shop'], { env: { ...env, ...more } });
  const exits = async (code: number, ...args: string[]) => {
    const result = await startKplan(args).done;
    expect(result.code, result.output).toBe(code);
    return result;
  };
  const version = (number: string, more = {}) =>
    writePackage(context, { ...shopChart({ version: number }), ...files, ...more });
  return {
    ns,
    helm,
    startHelm: start,
    startKplan,
    exits,
    version,
    chart: await version('1.0.0'),
    ok: async (...args: string[]) => (await exits(0, ...args)).output,
    values: async () => (await exits(0, 'get', 'values', '-o', 'json')).json(),
    data: async (name: string) => (await ns.get('ConfigMap', name))?.data,
    uids: async (kind: string) =>
      Object.fromEntries((await ns.list(kind)).map(({ metadata }) => [metadata.name, metadata.uid])),
  };
}
