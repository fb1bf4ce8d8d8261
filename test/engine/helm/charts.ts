// Builds small charts in memory, and renders them with the real Helm.
import { renderChart } from '../../../engine/helm/render.ts';
import { ensureHelm } from '../../cluster/programs.ts';
import { sha256 } from '../../cluster/layers.ts';

export const MAJORS = [3, 4] as const;

export async function helmEnv(major: 3 | 4 = 4) {
  return { KPLAN_HELM: await ensureHelm(major) };
}

export const chartYaml = (name: string, more = '') =>
  `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${more}`;

export function chartWith(given: Record<string, string>) {
  const files = { 'Chart.yaml': chartYaml('app'), ...given };
  return { metadata: { name: 'app', version: '1.0.0' }, digest: sha256(JSON.stringify(files)), files };
}

/** Each entry is a line of the object's data. */
function withData(kind: string, field: string, name: string, entries: string[]) {
  const data = entries.map((entry) => `  ${entry}\n`).join('');
  return `---\napiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\n${field}:\n${data}`;
}

export const configMap = (name: string, ...entries: string[]) => withData('ConfigMap', 'data', name, entries);
export const secret = (name: string, ...entries: string[]) => withData('Secret', 'stringData', name, entries);

export function requestFor(files: Record<string, string>, more = {}) {
  const release = { releaseName: 'db', namespace: 'shop', revision: 1, isUpgrade: false };
  return { chart: chartWith(files), values: {}, ...release, ...more };
}

export async function render(files: Record<string, string>, request = {}, options = {}) {
  return renderChart(requestFor(files, request), { env: await helmEnv(), ...options });
}

/** Tests read whatever field they like. */
export function objectIn({ objects, hooks }, name: string): ReturnType<typeof JSON.parse> {
  return [...objects, ...hooks].find(({ object }) => object.metadata.name === name)?.object;
}

export function definition(group: string, kind: string) {
  const plural = `${kind.toLowerCase()}s`;
  return JSON.stringify({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions: [{ name: 'v1', served: true }] },
  });
}
