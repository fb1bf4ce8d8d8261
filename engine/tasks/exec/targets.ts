// This module finds the pod in which an Exec runs its command next.
import type { ExecTask } from '../../../schemas/generated/operator.ts';
import type { Pod } from '../../health/built-in-kinds.ts';
import { byName } from '../../health/evidence.ts';
import { hasEnded, troubleOfPod } from '../../health/pods/pod-trouble.ts';
import { withCauses } from '../../objects/observing/gather-evidence.ts';
import type { View } from '../../kube/view.ts';
import { podRoles } from '../../objects/roles/label-pods.ts';
import { isRunning } from '../commands/pod-command.ts';
import { SpecFields } from '../common/spec-fields.ts';
import type { TaskContext } from '../task.ts';

/** A target is a pod that the task names or selects. `pod` is absent while it does not exist. */
interface Target {
  name: string;
  pod?: Pod;
}

/** This says which pods an Exec is for. */
export interface Targets {
  list(view: View): Promise<Target[]>;
  /** What the task waits for while the list is empty. */
  ifNone: string;
}

export function targetsOf(task: ExecTask, context: TaskContext): Targets {
  const { spec } = task;
  const { package: pkg, scope, owner } = context;
  const fields = new SpecFields(task, context);
  const namespace = fields.optionalName('namespace', spec.namespace) ?? owner.namespace;
  const kind = { apiVersion: 'v1', kind: 'Pod', namespace };
  if (spec.role !== undefined) {
    const role = fields.name('role', spec.role);
    return {
      ifNone: `no pod has the role ${role}`,
      // The rules are asked and not the labels, so that a pod which is being made again is not left out.
      async list(view) {
        const all = await podRoles({ pkg, scope, owner, withMissing: true }, view);
        const pods = all.flatMap((each) => (each.role === role ? [each.pod] : [])).sort(byName);
        return pods.map((pod) => ({ name: pod.metadata.name, pod: pod.metadata.uid ? pod : undefined }));
      },
    };
  }
  if (spec.selector !== undefined) {
    const labelSelector = fields.selector('selector', spec.selector);
    return {
      ifNone: `no pod has the labels ${labelSelector}`,
      async list(view) {
        const pods = await view.list<Pod>({ ...kind, labelSelector });
        return pods
          .filter((pod) => !hasEnded(pod))
          .sort(byName)
          .map((pod) => ({ name: pod.metadata.name, pod }));
      },
    };
  }
  const name = fields.name('pod', spec.pod ?? '');
  return { ifNone: '', list: async (view) => [{ name, pod: await view.get<Pod>({ ...kind, name }) }] };
}

/**
 * Waits until the container runs in the first pod that is not `done`. It need not be ready, because the command is often
 * what makes it ready. Returns undefined once all are done, and so never before the command has run somewhere.
 */
export async function nextPod(
  targets: Targets,
  { container, done }: { container?: string; done: readonly string[] },
  context: TaskContext,
): Promise<Pod | undefined> {
  const found = await context.cluster.until(
    async (view) => {
      const next = (await targets.list(view)).find(({ name }) => !done.includes(name));
      if (!next) {
        if (done.length > 0) return {};
        context.report(targets.ifNone);
        return undefined;
      }
      const { name, pod } = next;
      if (pod && isRunning(pod, container)) return { pod };
      const trouble = pod && troubleOfPod(pod, await withCauses(pod, [pod], view));
      context.report(
        `Pod ${name}${trouble ? `: ${trouble.reason}` : pod ? ' is starting' : ' does not exist yet'}`,
        trouble?.problem,
      );
      return undefined;
    },
    { confirm: true },
  );
  return found.pod;
}
