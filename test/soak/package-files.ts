// Writes generated plans as a package. Each object says which run, task and item it comes from.
import { type Block, type Plan, type Plans, planFor, type Step, stepsOf, type Task } from './plans.ts';

const json = JSON.stringify;
const exitCodes = { job: '0', 'failing-job': '1', 'hanging-job': 'never' };
const configMap = (name: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: `{{instance.name}}-${name}` },
});

function manifestOf({ name, kind }: Task, loops: boolean, version: number) {
  const annotations = { 'soak/run': '{{run.id}}', 'soak/task': name, 'soak/item': loops ? '{{item}}' : '' };
  const plain = configMap(kind.endsWith('-foreign') ? 'foreign' : `${name}${loops ? '-{{item}}' : ''}`);
  const metadata = { ...plain.metadata, annotations };
  const pod = { containers: [{ name: 'main', image: 'busybox:1.35' }], automountServiceAccountToken: false };
  if (kind in exitCodes) {
    const template = {
      metadata: { annotations: { ...annotations, 'test.kplan.dev/exit-code': exitCodes[kind] } },
      spec: { ...pod, restartPolicy: 'Never' },
    };
    return { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { backoffLimit: 0, template } };
  }
  if (kind === 'deployment' || kind === 'sick') {
    const labels = { app: metadata.name };
    const spec = { ...pod, nodeSelector: kind === 'sick' ? { soak: 'nowhere' } : undefined };
    const template = { metadata: { labels, annotations }, spec };
    return {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { selector: { matchLabels: labels }, template },
    };
  }
  return { ...plain, metadata, data: { A: 'v{{params.A}}', B: 'v{{params.B}}', version: `v${version}` } };
}

function taskOf({ name, kind }: Task, before: Task | undefined, version: number) {
  const declared = (as: string, spec: object) => ({ name, kind: as, spec });
  if (kind === 'wait')
    return declared('Wait', { apiVersion: 'v1', kind: 'ConfigMap', name: '{{instance.name}}-gate' });
  if (kind.endsWith('assert'))
    return declared('Assert', {
      that: `params.A ${kind === 'assert' ? '>=' : '<'} 0`,
      message: 'as planned',
    });
  if (kind === 'unmark') return declared('Delete', { resources: [`${before!.name}.yaml`] });
  if (kind === 'delete-foreign') return declared('Delete', { resources: [`${name}.yaml`] });
  const dropped = name === 'deploy-state' && version === 1 ? ['dropped.yaml'] : [];
  return declared('Apply', {
    resources: [`${name}.yaml`, ...dropped],
    wait: kind === 'sick' ? false : undefined,
  });
}

const blockOf = ({ name, items, parity, atomic }: Block) => ({
  name,
  atomic,
  forEach: items && json(items),
  when: parity === undefined ? undefined : `params.A % 2 == ${parity}`,
});

const strategyOf = ({ parallel }: { parallel?: boolean }) => (parallel ? 'parallel' : 'serial');

const stepOf = (step: Step) => ({
  ...blockOf(step),
  tasks: step.tasks.map(({ name }) => name),
  retries: step.retries,
  timeout: step.tasks.some(({ kind }) => kind === 'hanging-job' || kind === 'sick') ? '4s' : '90s',
});

const planOf = (plan: Plan) => ({
  strategy: strategyOf(plan),
  timeout: plan.timeout,
  phases: plan.phases.map((phase) => ({
    ...blockOf(phase),
    strategy: strategyOf(phase),
    steps: phase.steps.map(stepOf),
  })),
  finally: plan.finally?.map(stepOf),
});

/** Only version 1 has the ConfigMap `dropped`, so an upgrade must prune it. */
export function packageFiles(plans: Plans, version: number) {
  const files: Record<string, string> =
    version === 1 ? { 'templates/dropped.yaml': json(configMap('dropped')) } : {};
  const looped = Object.values(plans).flatMap(({ phases }) =>
    phases.flatMap(({ items, steps }) => (items ? steps : [])),
  );
  const tasks = Object.values(plans)
    .flatMap(stepsOf)
    .flatMap((step) =>
      step.tasks.map((task, index) => {
        const declared = taskOf(task, step.tasks[index - 1], version);
        const path = `${task.name}.yaml`;
        const manifest = manifestOf(task, Boolean(step.items) || looped.includes(step), version);
        if (json(declared).includes(path)) files[`templates/${path}`] = json(manifest, null, 1);
        return declared;
      }),
    );
  const apiVersion = 'kplan.dev/v1';
  const declaredPlans = Object.fromEntries(Object.entries(plans).map(([name, plan]) => [name, planOf(plan)]));
  const parameters = (['A', 'B'] as const).map((name) => ({ name, type: 'integer', trigger: planFor[name] }));
  return {
    ...files,
    'operator.yaml': json({
      apiVersion,
      name: 'soak',
      operatorVersion: `${version}.0.0`,
      tasks,
      plans: declaredPlans,
    }),
    'params.yaml': json({ apiVersion, parameters }),
  };
}
