import type { WaitTask } from '../../../schemas/generated/operator.ts';
import type { KubeObject } from '../../api/kube-object.ts';
import { Limits } from '../../api/limits.ts';
import { byName } from '../../health/evidence.ts';
import { visiblePart } from '../../health/object-expression.ts';
import { UnservedKindError } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import { evaluate } from '../../template/cel/evaluate.ts';
import type { JsonObject } from '../../util/json.ts';
import { SpecFields } from '../common/spec-fields.ts';
import { TaskFailure, type TaskContext, type TaskKind, type TaskResult } from '../task.ts';
import { judgeSighting, type Sighting } from './verdict.ts';

interface Target {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name?: string;
  labelSelector?: string;
}

export const wait: TaskKind<WaitTask> = {
  async run(task, context) {
    const fields = new SpecFields(task, context);
    const optional = fields.flag('optional', task.spec.optional);
    const target = targetOf(task, fields, context);
    try {
      return await watch(task, { ...target, optional }, context);
    } catch (error) {
      if (!optional || !(error instanceof UnservedKindError)) throw error;
      return absent(task, sightingOf(target, []), context);
    }
  },
};

function targetOf({ spec }: WaitTask, fields: SpecFields, { owner }: TaskContext): Target {
  const target = {
    apiVersion: fields.name('apiVersion', spec.apiVersion),
    kind: fields.name('kind', spec.kind),
    namespace: fields.optionalName('namespace', spec.namespace) ?? owner.namespace,
  };
  if (spec.selector === undefined) return { ...target, name: fields.name('name', spec.name ?? '') };
  return { ...target, labelSelector: fields.selector('selector', spec.selector) };
}

async function watch(
  task: WaitTask,
  given: Target & { optional: boolean },
  context: TaskContext,
): Promise<TaskResult> {
  const { namespaced } = await context.cluster.resource(given.apiVersion, given.kind);
  const target = namespaced ? given : { ...given, namespace: undefined };
  // A failure is returned and not thrown, so that it too is confirmed against the live objects.
  const { sighting, verdict } = await context.cluster.until(
    async (view) => {
      const seen = sightingOf(target, await read(target, view));
      if (target.optional && seen.objects.length === 0) return { sighting: seen };
      const judged = await judgeSighting(seen, task.spec, { view, context });
      if (judged.state !== 'waiting') return { sighting: seen, verdict: judged };
      context.report(judged.reason, judged.problem);
      return undefined;
    },
    { confirm: true },
  );
  if (!verdict) return absent(task, sighting, context);
  if (verdict.state === 'failed') throw new TaskFailure(verdict.reason);
  if (verdict.warning) context.warn(verdict.warning);
  return { message: verdict.reason, outputs: outputsOf(task, sighting, context) };
}

async function read(
  { apiVersion, kind, namespace, name, labelSelector }: Target,
  view: View,
): Promise<KubeObject[]> {
  if (name === undefined)
    return (await view.list({ apiVersion, kind, namespace, labelSelector })).toSorted(byName);
  const object = await view.get({ apiVersion, kind, namespace, name });
  return object ? [object] : [];
}

function sightingOf({ kind, name, labelSelector }: Target, objects: KubeObject[]): Sighting {
  const visible = objects.map(visiblePart);
  const names: JsonObject = { objects: visible };
  // One of several matches would be an arbitrary one.
  if (name !== undefined || visible.length === 0) names.object = visible[0] ?? null;
  const subject = name === undefined ? `${kind} with labels ${labelSelector}` : `${kind} ${name}`;
  return { subject, bySelector: name === undefined, objects, names };
}

function absent(task: WaitTask, sighting: Sighting, context: TaskContext): TaskResult {
  return { message: `there is no ${sighting.subject}`, outputs: outputsOf(task, sighting, context) };
}

function outputsOf({ spec }: WaitTask, { subject, names }: Sighting, { scope }: TaskContext): JsonObject {
  const outputs = Object.fromEntries(
    Object.entries(spec.outputs ?? {}).map(([key, expression]) => [key, evaluate(expression, scope, names)]),
  );
  if (Buffer.byteLength(JSON.stringify(outputs)) > Limits.outputBytes) {
    throw new TaskFailure(`${subject}: the outputs are larger than ${Limits.outputBytes} bytes`);
  }
  return outputs;
}
