// The same objects as a kplan package and as a Helm chart.
import { stringify } from 'yaml';
import { configMap, job, workload } from '../support/manifests.ts';
import type { Stage } from './stage.ts';

const NAME = 'NAME';

/** A ServiceAccount, a ConfigMap, a Service and a Deployment of no replicas. */
export function smallApp(name = NAME) {
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } },
    configMap(name, { greeting: 'hello' }),
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name },
      spec: { selector: { app: name }, ports: [{ port: 80 }] },
    },
    workload('Deployment', name, { replicas: 0 }),
  ];
}

export const configMaps = (name = NAME) =>
  Array.from({ length: 200 }, (_, index) => configMap(`${name}-${index}`, { index: `n${index}` }));
export const jobsInSeries = () => Array.from({ length: 5 }, (_, index) => [job(`${NAME}-${index}`, 'true')]);

/** Each list of objects is a step. In the chart, several steps become hooks, which Helm runs in series. */
export async function writeBoth(stage: Stage, name: string, steps: { metadata: object }[][]) {
  const text = (objects: object[], expression: string) =>
    objects
      .map((object) => stringify(object, { aliasDuplicateObjects: false }))
      .join('---\n')
      .replaceAll(NAME, expression);
  const asHook = (object: { metadata: object }, weight: number) => {
    const annotations = { 'helm.sh/hook': 'post-install', 'helm.sh/hook-weight': `${weight}` };
    return steps.length > 1 ? { ...object, metadata: { ...object.metadata, annotations } } : object;
  };
  const names = steps.map((_, index) => `step-${index}`);
  const templates = (render: (objects: { metadata: object }[], index: number) => string) =>
    Object.fromEntries(
      steps.map((objects, index) => [`templates/${names[index]}.yaml`, render(objects, index)]),
    );
  const tasks = names.map((task) => ({ name: task, kind: 'Apply', spec: { resources: [`${task}.yaml`] } }));
  const deploy = { phases: [{ name: 'main', steps: names.map((task) => ({ name: task, tasks: [task] })) }] };
  return {
    pkg: await stage.write(`${name}-package`, {
      'operator.yaml': {
        apiVersion: 'kplan.dev/v1',
        name,
        operatorVersion: '1.0.0',
        tasks,
        plans: { deploy },
      },
      ...templates((objects) => text(objects, '{{instance.name}}')),
    }),
    chart: await stage.write(`${name}-chart`, {
      'Chart.yaml': { apiVersion: 'v2', name, version: '1.0.0' },
      ...templates((objects, index) =>
        text(
          objects.map((object) => asHook(object, index)),
          '{{ .Release.Name }}',
        ),
      ),
    }),
  };
}
