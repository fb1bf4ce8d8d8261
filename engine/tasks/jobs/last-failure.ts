// This module keeps the log of a Job whose container restarts in place. When such a Job fails, its pod is deleted.
import type { JobRecord } from '../../api/kplan-objects.ts';
import type { KubeObject } from '../../api/kube-object.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import { containersOf } from '../../health/pods/pod-trouble.ts';
import { ApiError } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import { childOf } from '../../objects/fields/managed-fields.ts';
import { podsOf } from '../../objects/observing/gather-evidence.ts';
import type { TaskContext } from '../task.ts';
import { collectJobLog } from './result.ts';

/** It reads the log once for each failure of a container under `restartPolicy: OnFailure`. */
export class LastFailure {
  facts?: Pick<JobRecord, 'container' | 'exitCode' | 'log'>;
  private seen = '';

  constructor(private readonly context: TaskContext) {}

  async look(job: KubeObject, view: View): Promise<void> {
    if (childOf(podTemplateOf(job)?.spec, 'restartPolicy') !== 'OnFailure') return;
    const pods = await podsOf(job, view);
    const failures = pods.flatMap(containersOf).flatMap(({ name, restartCount, state, lastState }) => {
      const end = state?.terminated ?? (state?.running ? undefined : lastState?.terminated);
      return end?.exitCode ? `${name}/${restartCount}` : [];
    });
    if (failures.length === 0 || failures.join() === this.seen) return;
    this.seen = failures.join();
    try {
      const unknown = await this.context.secrets.learn(pods);
      const facts = await collectJobLog(pods, { succeeded: false, unknown }, this.context);
      if (facts.log?.length) this.facts = facts;
    } catch (error) {
      // The pod may be gone already. The Job's result does not depend on its log.
      if (!(error instanceof ApiError)) throw error;
    }
  }
}
