// A package with an embedded chart, for tests that need no `helm`.
import { chartPath, encodeChart } from '../../../../engine/package/charts/chart.ts';
import { toYaml } from '../../../../engine/template/yaml/write.ts';

export const helmStep = (name: string, spec = {}, step = {}) => ({
  name,
  kind: 'Helm',
  spec: { chart: 'shop', ...spec },
  ...step,
});

export function filesWithChart(plans: object, { template = '', parameters = [] as object[] } = {}) {
  const metadata = { name: 'shop', version: '1.0.0' };
  const files = { 'Chart.yaml': toYaml({ apiVersion: 'v2', ...metadata }), 'templates/a.yaml': template };
  const header = { apiVersion: 'kplan.dev/v1' };
  return {
    'operator.yaml': toYaml({ ...header, name: 'app', operatorVersion: '1.0.0', plans }),
    'params.yaml': toYaml({ ...header, parameters }),
    [chartPath({ chart: 'shop' })]: encodeChart({ metadata, files }),
  };
}
