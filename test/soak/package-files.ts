// Writes generated plans as a package. Each object says which run, task and item it comes from.
import { faultNameOf } from './checker/firings.ts';
import { objectNameOf } from './checker/slots.ts';
import { logs } from './checker/state.ts';
import { BOX, loggedCommand } from './commands.ts';
import { gadgetType } from './custom-resources.ts';
import {
  type Block,
  type Plan,
  type Plans,
  planFor,
  type Step,
  type Task,
  type TriggerName,
  triggerNames,
} from './plans.ts';

const json = JSON.stringify;
const exitCodes = { job: '0', 'failing-job': '1', 'hanging-job': 'never' };
const phases = { gadget: 'Running', 'broken-gadget': 'Failed', 'silent-gadget': '' };
const conditions = { 'if-even': 'params.A % 2 == 0', 'if-odd': 'params.A % 2 == 1' };
const gates = { wait: '{{instance.name}}-gate', hold: '{{run.id}}-gate' };
const neverDone = ['hanging-job', 'sick', 'silent-gadget', 'slow-exec'];
const configMap = (name: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: `{{instance.name}}-${name}` },
});

/** Version 2 renames every template, which must delete nothing. */
const templateOf = (name: string, version: number) => `${name}-v${version}.yaml`;

function manifestOf(task: Task, item: string, version: number) {
  const { name, kind } = task;
  const annotations = { 'soak/run': '{{run.id}}', 'soak/task': name, 'soak/item': item };
  const plain = configMap(kind.endsWith('-foreign') ? 'foreign' : objectNameOf(task, item));
  const metadata = { ...plain.metadata, annotations };
  const pod = {
    containers: [{ name: 'main', image: 'busybox:1.35' }],
    automountServiceAccountToken: false,
    nodeSelector: { 'test.kplan.dev/simulated': 'true' },
  };
  if (kind in phases) return { ...gadgetType, metadata, spec: { run: '{{run.id}}', reach: phases[kind] } };
  if (kind in exitCodes) {
    const template = {
      metadata: { annotations: { ...annotations, 'test.kplan.dev/exit-code': exitCodes[kind] } },
      spec: { ...pod, restartPolicy: 'Never' },
    };
    return { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { backoffLimit: 0, template } };
  }
  if (kind === 'deployment' || kind === 'sick') {
    const labels = { app: metadata.name };
    const spec = { ...pod, nodeSelector: kind === 'sick' ? { soak: 'nowhere' } : pod.nodeSelector };
    const template = { metadata: { labels, annotations }, spec };
    return {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { replicas: 1, selector: { matchLabels: labels }, template },
    };
  }
  return { ...plain, metadata, data: { A: 'v{{params.A}}', B: 'v{{params.B}}', version: `v${version}` } };
}

function rememberedBy({ name, kind }: Task, item: string) {
  const trigger = name.replace('-state', '');
  const count = kind === 'repair' && { [trigger]: `{{variables.next_${trigger}}}` };
  // kplan does not let a run that was paused overwrite a key that the preempting run has changed.
  const log = name.startsWith('urgent') ? 'urgentLog' : 'log';
  return { [log]: `{{variables.${log}}}{{run.id}}/${name}/${item};`, ...count };
}

function taskOf({ name, kind }: Task, before: Task | undefined, item: string, version: number) {
  const declared = (as: string, spec: object) => ({ name, kind: as, spec });
  if (kind in gates) return declared('Wait', { apiVersion: 'v1', kind: 'ConfigMap', name: gates[kind] });
  if (kind === 'remember' || kind === 'repair')
    return declared('Remember', rememberedBy({ name, kind }, item));
  if (kind.endsWith('assert'))
    return declared('Assert', {
      that: `params.A ${kind === 'assert' ? '>=' : '<'} 0`,
      message: 'as planned',
    });
  if (kind.endsWith('exec')) {
    const command = loggedCommand(kind === 'slow-exec' ? 6 : 0.3, [
      '{{instance.name}}',
      '{{run.id}}',
      name,
      item,
    ]);
    return declared('Exec', { pod: BOX, command, idempotent: kind === 'idempotent-exec' });
  }
  if (kind === 'switched-off')
    return declared('Apply', { resources: [templateOf('deploy-state', version)], when: 'params.A < 0' });
  if (kind === 'unmark') return declared('Delete', { resources: [templateOf(before!.name, version)] });
  if (kind === 'delete-foreign') return declared('Delete', { resources: [templateOf(name, version)] });
  const dropped = name === 'deploy-state' && version === 1 ? ['dropped.yaml'] : [];
  return declared('Apply', {
    resources: [templateOf(name, version), ...dropped],
    when: conditions[kind],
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

function timeoutOf({ tasks, call }: Step) {
  if (tasks.some(({ kind }) => neverDone.includes(kind))) return '4s';
  return call ? '1h' : '90s';
}

/** A fault has a number, and counts until the state shows that many repairs. */
const triggerOf = (name: TriggerName, times: object) => ({
  name,
  watch: { apiVersion: 'v1', kind: 'ConfigMap', name: faultNameOf('{{instance.name}}', name) },
  when: `object != null && int(object.data.number) >= variables.next_${name}`,
  plan: name,
  preempt: name === 'urgent',
  ...times,
});

const variables = {
  ...Object.fromEntries(logs.map((log) => [log, `has(state.${log}) ? state.${log} : ''`])),
  ...Object.fromEntries(
    triggerNames.map((name) => [`next_${name}`, `has(state.${name}) ? int(state.${name}) + 1 : 1`]),
  ),
};

/** Only version 1 has the ConfigMap `dropped`, so an upgrade must prune it. */
export function packageFiles(plans: Plans, version: number) {
  const files: Record<string, string> =
    version === 1 ? { 'templates/dropped.yaml': json(configMap('dropped')) } : {};
  const tasks: object[] = [];

  function bodyOf(step: Step, item: string) {
    if (step.call) return { plan: step.call.plan, args: { TAG: `${item}${step.call.tag}` } };
    const declared = step.tasks.map((task, index) => {
      const written = taskOf(task, step.tasks[index - 1], item, version);
      const path = templateOf(task.name, version);
      if (json(written).includes(path))
        files[`templates/${path}`] = json(manifestOf(task, item, version), null, 1);
      return written;
    });
    if (step.short && declared.length === 1) return { ...declared[0], name: step.name };
    tasks.push(...declared);
    return { tasks: declared.map(({ name }) => name) };
  }

  const itemIn = ({ items }: Block, outer: string) => (items ? `${outer}{{item}}` : outer);
  const stepOf = (step: Step, outer: string) => ({
    ...blockOf(step),
    ...bodyOf(step, itemIn(step, outer)),
    retries: step.retries,
    timeout: step.timeout ?? timeoutOf(step),
    undo: step.undo?.map((each) => stepOf(each, itemIn(step, outer))),
  });

  function planOf(plan: Plan) {
    const tag = plan.called ? '{{args.TAG}}' : '';
    const phases = plan.phases.map((phase) => ({
      ...blockOf(phase),
      strategy: strategyOf(phase),
      steps: phase.steps.map((step) => stepOf(step, itemIn(phase, tag))),
    }));
    const { name, strategy, steps } = phases[0]!;
    return {
      parameters: plan.called && [{ name: 'TAG', default: 'untagged' }],
      timeout: plan.timeout,
      ...(name === 'main' ? { strategy, steps } : { strategy: strategyOf(plan), phases }),
      finally: plan.finally?.map((step) => stepOf(step, tag)),
    };
  }

  const apiVersion = 'kplan.dev/v1';
  const declaredPlans = Object.fromEntries(Object.entries(plans).map(([name, plan]) => [name, planOf(plan)]));
  const parameters = (['A', 'B'] as const).map((name) => ({ name, type: 'integer', trigger: planFor[name] }));
  return {
    ...files,
    'operator.yaml': json({
      apiVersion,
      name: 'soak',
      operatorVersion: `${version}.0.0`,
      variables,
      triggers: [triggerOf('urgent', {}), triggerOf('routine', { for: '300ms', cooldown: '1s' })],
      tasks,
      plans: declaredPlans,
    }),
    'params.yaml': json({ apiVersion, parameters }),
  };
}
