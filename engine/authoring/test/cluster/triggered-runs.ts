// Waits for the run that a trigger started in answer to a test's fault.
import { instanceRef } from '../../../api/instance-name.ts';
import { type Instance, isFinished, type PlanRun } from '../../../api/kplan-objects.ts';
import { API_VERSION } from '../../../api/labels.ts';
import type { Cluster } from '../../../kube/cluster.ts';
import type { View } from '../../../kube/view.ts';
import { InputError, messageOf } from '../../../util/errors.ts';
import { didYouMeanOneOf } from '../../../util/suggest.ts';
import type { Focus } from './surroundings.ts';

/** Tells new runs from old ones by their UIDs, because timestamps are only exact to a second. */
export class TriggeredRuns {
  private readonly old = new Set<string | undefined>();

  constructor(private readonly cluster: Cluster) {}

  /** Call this just before a fault. No run that exists by now will be taken for an answer to it. */
  async markFault(): Promise<void> {
    for (const { metadata } of await this.list(this.cluster)) this.old.add(metadata.uid);
  }

  /** Resolves when the first new run of the trigger has finished. Each run is returned only once, and a skipped one never. */
  async next(
    trigger: string,
    focus: Focus,
    signal: AbortSignal,
    onRun: (run: PlanRun) => void,
  ): Promise<PlanRun> {
    const names = (focus.package.operator.triggers ?? []).map(({ name }) => name);
    if (!names.includes(trigger))
      throw new InputError(`the package has no trigger ${trigger}${didYouMeanOneOf(trigger, names)}`);
    const isAnswer = ({ metadata, spec, status }: PlanRun): boolean =>
      status?.state !== 'SKIPPED' &&
      spec.instance === focus.instance &&
      spec.trigger?.name === trigger &&
      !this.old.has(metadata.uid);
    let seen: PlanRun | undefined;
    try {
      const run = await this.cluster.with({ signal }).until(async (view) => {
        [seen] = (await this.list(view)).filter(isAnswer).sort(byNumber);
        if (seen) onRun(seen);
        return isFinished(seen?.status?.state) ? seen : undefined;
      });
      this.old.add(run.metadata.uid);
      return run;
    } catch (error) {
      if (!signal.aborted) throw error;
      const lines = seen ? [describeUnfinished(seen)] : await this.describeSilence(trigger, focus);
      throw new Error([messageOf(signal.reason), ...lines].join('\n'), { cause: error });
    }
  }

  /** The Instance's conditions say if a trigger cannot see, or backs off. */
  private async describeSilence(trigger: string, { namespace, instance: name }: Focus): Promise<string[]> {
    const instance = await this.cluster.get<Instance>(instanceRef({ namespace, name }));
    const conditions = (instance?.status?.conditions ?? []).filter(({ message }) => message);
    return [
      `trigger ${trigger} has run no plan since the fault`,
      ...conditions.map(({ type, status, message }) => `${type} is ${status}: ${message}`),
    ];
  }

  private list(view: View): Promise<PlanRun[]> {
    return view.list<PlanRun>({
      apiVersion: API_VERSION,
      kind: 'PlanRun',
      namespace: this.cluster.namespace,
    });
  }
}

function byNumber(a: PlanRun, b: PlanRun): number {
  return (a.spec.trigger?.number ?? 0) - (b.spec.trigger?.number ?? 0);
}

function describeUnfinished({ metadata, status }: PlanRun): string {
  return [`run ${metadata.name} is ${status?.state ?? 'PENDING'}`, status?.message]
    .filter(Boolean)
    .join(': ');
}
