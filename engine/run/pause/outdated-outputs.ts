// Keeps a run that was paused from applying an object again from outputs that a preempting run has made out of date.
import type { PlanRun, PlanRunStatus } from '../../api/kplan-objects.ts';
import { keyOf, nameOf, refOf } from '../../api/kube-object.ts';
import type { Yielded } from '../../objects/inventory.ts';
import { AppliedObjects } from '../../objects/still-live/applied-objects.ts';
import { TaskFailure } from '../../tasks/task.ts';
import type { Templates } from '../../template/templates.ts';
import { sameJson } from '../../util/json.ts';
import { partsOf } from './paused-status.ts';

/** A task, a called plan or the run itself. */
type Part = Partial<Pick<PlanRunStatus, 'state' | 'startedAt' | 'phases' | 'outputs'>> & {
  name?: string;
  kind?: string;
};

/** By task, the outputs of a run and of the plans that it has called. */
function outputsOf(status: PlanRunStatus): Map<string, unknown> {
  const parts: Part[] = partsOf(status);
  return new Map(parts.flatMap(({ phases, outputs = {} }) => (phases ? Object.entries(outputs) : [])));
}

/** Notes in the paused run's status which objects the preempting run applied. It is safe to repeat. */
export function noteRepairedObjects(status: PlanRunStatus, repair: PlanRun | undefined, at: string): void {
  if (!repair?.status) return;
  const theirs = outputsOf(repair.status);
  // An output that the preempting run worked out too, with the same result, is still right.
  const outdated = [...outputsOf(status)]
    .filter(([task, outputs]) => !sameJson(outputs, theirs.get(task)))
    .map(([task]) => task);
  const objects = new AppliedObjects(repair.status)
    .all()
    .filter(({ scaledOnly }) => !scaledOnly)
    .map(({ ref }) => keyOf(ref));
  const earlier = (status.repairedObjects ?? [])
    .map((each) => ({ ...each, objects: each.objects.filter((key) => !objects.includes(key)) }))
    .filter((each) => each.objects.length > 0);
  const added = { by: repair.metadata.name, at, objects, outputs: outdated };
  const all = outdated.length > 0 && objects.length > 0 ? [...earlier, added] : earlier;
  status.repairedObjects = all.length > 0 ? all : undefined;
}

/** `yielded` are the objects that an Apply task is about to write. */
export function assertOutputsCurrent(
  { status, templates }: { status: PlanRunStatus; templates: Templates },
  yielded: Yielded[],
): void {
  for (const { by, at, objects, outputs } of status.repairedObjects ?? []) {
    const parts: Part[] = partsOf(status);
    const hasRunSince = (task: string): boolean =>
      parts.some(
        ({ name, kind, state, startedAt = '' }) =>
          kind && name === task && state === 'COMPLETE' && startedAt >= at,
      );
    const outdated = outputs.filter((task) => !hasRunSince(task));
    for (const { template, object } of yielded) {
      if (!objects.includes(keyOf(refOf(object)))) continue;
      const reads = templates.survey(template).references.filter(({ root }) => root === 'outputs');
      const task = outdated.find((each) => reads.some(({ path: [read = each] }) => read === each));
      if (task === undefined) continue;
      throw new TaskFailure(
        `run ${by} applied ${nameOf(object)} while this run was paused, and ${template} reads outputs.${task} from before that. Run the plan again`,
        { permanent: true },
      );
    }
  }
}
