// Small charts, and a Helm that knows nothing of whoever runs the tests.
import { join } from 'node:path';
import { embeddedCharts } from '../../../../engine/package/charts/chart.ts';
import { loadPackage } from '../../../../engine/sources/load.ts';
import { ensureHelm } from '../../../cluster/programs.ts';
import { startProcess } from '../../../support/process.ts';
import { scratchFolder } from '../../../support/run-folder.ts';

/** The files of a chart with one ConfigMap, under `folder`. */
export function chartFiles(metadata: object = {}, folder = '') {
  return {
    [`${folder}Chart.yaml`]: { apiVersion: 'v2', name: 'app', version: '1.0.0', ...metadata },
    [`${folder}templates/config.yaml`]:
      'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name | lower }}\n',
  };
}

export async function loadChart(reference: string) {
  return embeddedCharts((await loadPackage(reference)).files)[0]!;
}

export async function privateHelm(major: 3 | 4, more: Record<string, string> = {}) {
  const [path, home] = [await ensureHelm(major), await scratchFolder()];
  const env = {
    KPLAN_HELM: path,
    KUBECONFIG: join(home, 'no-kubeconfig'),
    DOCKER_CONFIG: join(home, 'docker'),
    HELM_CONFIG_HOME: join(home, 'config'),
    HELM_CACHE_HOME: join(home, 'cache'),
    HELM_DATA_HOME: join(home, 'data'),
    ...more,
  };
  const start = (...args: string[]) => startProcess(path, args, { env });
  const helm = async (...args: string[]) => {
    const { code, stdout, output } = await start(...args).done;
    if (code !== 0) throw new Error(`helm ${args.join(' ')} exited with ${code}:\n${output}`);
    return stdout;
  };
  return { env, helm, start };
}
